package AI::Moxie::Gluon::Trainer;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Gluon::Parameter;
use AI::Moxie::KVStore;
use AI::Moxie::Native qw(/^MoxieTrainer/);
use AI::Moxie::Util   qw(arguments fail instance_of);

sub new ($class, @given) {
    # A hash of options that comes last is a value, and not the named arguments.
    push @given, {} if @given == 3 && ref $given[2] eq 'HASH';
    my $options = arguments(
        'params optimizer optimizer_params= kvstore= compression_params= update_on_kvstore=',
        @given);
    my $given = $options->{params};
    my @parameters =
        ref $given eq 'HASH' ? @{$given}{sort keys %{$given}} : ref $given ? @{$given} : $given;
    instance_of($_, 'AI::Moxie::Gluon::Parameter')
        or fail('Trainer: expected parameters, found ' . ($_ // 'undef'))
        for @parameters;
    my $store = AI::Moxie::KVStore->_of($options->{kvstore} || undef);
    $store->set_gradient_compression($options->{compression_params})
        if $options->{compression_params};

    my $optimizer =
        AI::Moxie::Optimizer->create($options->{optimizer}, %{$options->{optimizer_params} // {}});

    # A factor of 1 is left out, which saves a pass over each gradient.
    local $optimizer->options->{rescale_grad} =
        $optimizer->rescale_grad == 1 ? undef : $optimizer->rescale_grad;
    my $handle =
        MoxieTrainerCreate($optimizer->handle, [map { $_->name } @parameters], \@parameters);
    my $self = bless {optimizer => $optimizer, handle => $handle}, $class;
    MoxieTrainerSetKVStore($self, $store);
    return $self;
}

sub step ($self, @given) {
    return MoxieTrainerStep($self,
        @{arguments('batch_size ignore_stale_grad=0', @given)}{qw(batch_size ignore_stale_grad)});
}

# The workers' gradients are added up only in a step, so an update is a whole one.
sub allreduce_grads ($)    { return }
sub update ($self, @given) { return $self->step(@given) }

sub optimizer         ($self)        { return $self->{optimizer} }
sub learning_rate     ($self)        { return $self->optimizer->learning_rate }
sub set_learning_rate ($self, $rate) { return $self->optimizer->set_learning_rate($rate) }
sub save_states       ($self, $path) { return MoxieTrainerSaveState($self, $path) }
sub load_states       ($self, $path) { return MoxieTrainerLoadState($self, $path) }

1;

__END__

=head1 NAME

AI::Moxie::Gluon::Trainer - applies an optimizer to parameters

=head1 SYNOPSIS

    my $trainer = gluon->Trainer($net->collect_params, 'adam', {learning_rate => 0.001});
    $loss->backward;
    $trainer->step($batch_size);

=head1 METHODS

=over

=item new($params, $optimizer, \%optimizer_params, kvstore => 'local', compression_params => undef)

The parameters are a dictionary, a list or a hash. The optimizer is one of the library's, as a name
or an L<AI::Moxie::Optimizer>. With a distributed L<AI::Moxie::KVStore>, or its type, each step
applies the gradients of all workers.

=item step($batch_size, ignore_stale_grad => 0)

Updates the parameters, with gradients divided by the batch size. It dies if no backward pass has
written one of them since the last step, unless such ones are to be ignored.

=item allreduce_grads, update(...)

Together they are C<step>.

=item learning_rate, set_learning_rate($rate), optimizer

=item save_states($path), load_states($path)

For a trainer of the same parameters in the same order.

=back

=cut
