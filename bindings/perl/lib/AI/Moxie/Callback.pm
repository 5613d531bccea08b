package AI::Moxie::Callback;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Logging;
use AI::Moxie::NS;
use AI::Moxie::Util qw(as_code);
use Mouse;
use Time::HiRes qw(time);
use experimental 'signatures';
use overload '&{}' => \&as_code, fallback => 1;

extends 'AI::Moxie::Kind';

sub _family ($) { return 'callback' }

__PACKAGE__->_define(
    __PACKAGE__,
    Speedometer                  => [undef, 'batch_size frequent=50 auto_reset=1'],
    ProgressBar                  => [undef, 'total length=80'],
    LogValidationMetricsCallback => [undef, q{}],
);

# Texts such as "Train-accuracy=0.500000".
sub _results ($part, $metric) {
    my $values = $metric ? $metric->get_name_value : {};
    return map { sprintf '%s-%s=%f', $part, $_, $values->{$_} } sort keys %{$values};
}

sub _log_batch ($progress, $resets, @texts) {
    AI::Moxie::Logging->info("Epoch[%d] Batch [%d]\t%s",
        $progress->epoch, $progress->nbatch,
        join "\t", @texts, _results('Train', $progress->eval_metric));
    return $resets && $progress->eval_metric && $progress->eval_metric->reset;
}

sub AI::Moxie::Speedometer::call ($self, $progress) {
    my ($batch, $last) = ($progress->nbatch, $self->{last});
    if ($last && $batch > $last->{batch}) {
        return if $batch % $self->frequent;
        my $speed = ($batch - $last->{batch}) * $self->batch_size / (time - $last->{time} || 1e-9);
        _log_batch($progress, $self->auto_reset, sprintf 'Speed: %.2f samples/sec', $speed);
    }
    return $self->{last} = {batch => $batch, time => time};
}

sub AI::Moxie::ProgressBar::call ($self, $progress) {
    my $share = List::Util::min(1, $progress->nbatch / $self->total);
    my $done  = int 0.5 + $share * $self->length;
    return printf "[%s%s] %.0f%%\r", '=' x $done, '-' x ($self->length - $done), 100 * $share;
}

sub AI::Moxie::LogValidationMetricsCallback::call ($, $progress) {
    AI::Moxie::Logging->info('Epoch[%d] %s', $progress->epoch, $_)
        for _results('Validation', $progress->eval_metric);
    return;
}

sub log_train_metric ($, $period, $resets = 0) {
    return sub ($progress) { return $progress->nbatch % $period || _log_batch($progress, $resets) };
}

sub module_checkpoint ($, $module, $prefix, $period = 1, $with_states = 0) {
    return sub ($epoch, @) {
        return ++$epoch % $period || $module->save_checkpoint($prefix, $epoch, $with_states);
    };
}

sub do_checkpoint ($, $prefix, $period = 1) {
    return sub ($epoch, @model) {
        return ++$epoch % $period
            || AI::Moxie::Module->model_save_checkpoint($prefix, $epoch, @model);
    };
}

package AI::Moxie::BatchEndParam {
    use Mouse;

    has [qw(epoch nbatch eval_metric)] => (is => 'rw');
}

1;

__END__

=head1 NAME

AI::Moxie::Callback - what a fit calls after a batch or an epoch

=head1 DESCRIPTION

A batch callback gets an object with the methods C<epoch>, C<nbatch> and C<eval_metric>. An epoch
callback gets the epoch, the symbol, and hashes of the arguments and the auxiliary states. Both numbers
count from 0. A callback is code, or an object of a subclass of this one that defines C<call>.

=head1 METHODS OF mx->callback

=over

=item Speedometer($batch_size, $frequent = 50, $auto_reset = 1), log_train_metric($period, $auto_reset = 0)

=item ProgressBar($total, $length = 80)

For batches.

=item module_checkpoint($module, $prefix, $period = 1, $save_optimizer_states = 0)

=item do_checkpoint($prefix, $period = 1)

For epochs. The files are numbered by the epochs that are done.

=item LogValidationMetricsCallback

For C<eval_end_callback>.

=back

=cut
