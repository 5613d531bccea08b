package AI::Moxie::LRScheduler;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Native qw(MoxieOptimizerCreate MoxieOptimizerGetScheduledRate);
use AI::Moxie::Util   qw(as_code fail overrides);
use Mouse;
use experimental 'signatures';
use overload '&{}' => \&as_code, fallback => 1;

extends 'AI::Moxie::Kind';

has base_lr => (is => 'rw', default => 0.01);

sub _family ($) { return 'schedule' }

my $WARMUP = '* base_lr= warmup_steps= warmup_begin_lr= warmup_mode=';
__PACKAGE__->_define(
    __PACKAGE__,
    FactorScheduler      => ['factor',      "step factor=1 stop_factor_lr=1e-8 $WARMUP"],
    MultiFactorScheduler => ['multifactor', "step factor=1 $WARMUP"],
    PolyScheduler        => ['poly',        "max_update $WARMUP pwr=2 final_lr=0"],
    CosineScheduler      => ['cosine',      "max_update $WARMUP final_lr=0"],
);

sub _optimizer_options ($self) {
    fail(
        ref($self)
            . ': schedules written in Perl are not implemented; call set_learning_rate from a callback'
    ) if !$self->_kind || overrides($self, __PACKAGE__, 'call');
    return (lr_scheduler => $self->_kind, %{$self->options});
}

sub call ($self, $update) {
    my %options =
        (learning_rate => $self->base_lr, lr_scheduler => $self->_kind, %{$self->options});
    return MoxieOptimizerGetScheduledRate(MoxieOptimizerCreate('sgd', \%options), $update || 1);
}

1;

__END__

=head1 NAME

AI::Moxie::LRScheduler - learning rates that change with the number of updates

=head1 SYNOPSIS

    my $schedule = AI::Moxie::FactorScheduler->new(step => 1000, factor => 0.5);
    my $sgd      = mx->opt->SGD(learning_rate => 0.1, lr_scheduler => $schedule);

=head1 DESCRIPTION

Each of these is a method of C<< mx->lr_scheduler >>, and a class in C<AI::Moxie::>:

    FactorScheduler(step =>, factor => 1, stop_factor_lr => 1e-8)
    MultiFactorScheduler(step => [...], factor => 1)
    PolyScheduler(max_update =>, pwr => 2, final_lr => 0)
    CosineScheduler(max_update =>, final_lr => 0)

All take C<warmup_steps>, C<warmup_begin_lr> and C<warmup_mode>. An optimizer sets C<base_lr> to its
learning rate. C<< $schedule->($update) >> gives the rate of an update.

=cut
