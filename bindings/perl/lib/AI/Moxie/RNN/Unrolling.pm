package AI::Moxie::RNN::Unrolling;

use v5.26;
use warnings;
use experimental 'signatures';

# What the cells of Gluon and of AI::Moxie::RNN have in common. It comes first among the bases.
# A sequence is one array or symbol, or a list with one for each step. Private.

use AI::Moxie       ();
use AI::Moxie::Util qw(arguments as_list choose fail instance_of);
use Sub::Util       qw(subname);

sub state_info ($self, @) { return fail(ref($self) . ' does not define state_info') }

sub reset ($self) {
    delete @{$self}{qw(_step_count _state_count _last_output)};
    $_->reset for grep { $_->isa(__PACKAGE__) } $self->_blocks;
    return;
}

sub _step_name ($self) { return $self->prefix . 't' . $self->{_step_count}++ . '_out' }

# `func` is a method such as mx->sym->can('zeros'), or other code that takes pairs.
sub begin_state ($self, @given) {
    my $options = arguments('batch_size=0 func= * ctx= dtype= ...', @given);
    my ($batch_size, $make) = delete @{$options}{qw(batch_size func)};
    $make //= ($self->isa('AI::Moxie::Gluon::Block')
            && $batch_size ? 'AI::Moxie::NDArray' : 'AI::Moxie::Symbol')->can('zeros');
    my ($class) = subname($make) =~ /^(AI::Moxie::\w+)::/;
    my @states = map {
        +{name => $self->prefix . 'begin_state_' . $self->{_state_count}++, %{$_}, %{$options}}
    } @{$self->state_info($batch_size)};
    return [map { $class ? $class->$make($_) : $make->(%{$_}) } @states];
}

sub _zero_states ($self, $run, $inputs) {
    my ($sample) = as_list($inputs);
    return $self->begin_state(func => AI::Moxie::Symbol->can('zeros'))
        if $sample->isa('AI::Moxie::Symbol');
    my $batch_size = $sample->shape->[ref $inputs eq 'ARRAY' ? 0 : 1 - $run->{axis}];
    return $self->begin_state(
        batch_size => $batch_size,
        ctx        => $sample->context,
        dtype      => $sample->dtype
    );
}

sub _steps ($, $run, $sequence) {
    return $sequence if ref $sequence eq 'ARRAY';
    my $parts =
        $sequence->split(axis => $run->{axis}, num_outputs => $run->{length}, squeeze_axis => 1);
    return [instance_of($parts, 'AI::Moxie::NDArray') ? $parts : @{$parts}];
}

sub _merged ($, $run, $sequence) {
    return ref $sequence eq 'ARRAY'
        ? ref($sequence->[0])->stack(@{$sequence}, axis => $run->{axis})
        : $sequence;
}

# Calls an operator that takes the true length of each example.
sub _by_length ($self, $run, $operator, $sequence, $axis = $run->{axis}) {
    return $self->_merged({axis => $axis}, $sequence)
        ->$operator($run->{valid_length}, use_sequence_length => 1, axis => $axis);
}

sub unroll ($self, $length, @given) {
    my $run =
        arguments('inputs= begin_state= layout=NTC merge_outputs= valid_length= * input_prefix=',
        @given);
    @{$run}{qw(length axis)} = ($length, choose('layout', $run->{layout}, {NTC => 1, TNC => 0}));
    my $inputs = $run->{inputs}
        // [map { AI::Moxie::Symbol->Variable(($run->{input_prefix} // q{}) . "t${_}_data") }
            0 .. $length - 1];
    my $found =
          ref $inputs eq 'ARRAY'                     ? @{$inputs}
        : instance_of($inputs, 'AI::Moxie::NDArray') ? $inputs->shape->[$run->{axis}]
        :                                              $length;
    fail("unroll: expected $length steps, and at least one, found $found")
        if $found != $length || $length < 1;

    $self->reset;
    my @states =
        map { as_list($_) } as_list($run->{begin_state} // $self->_zero_states($run, $inputs));
    my ($outputs, $states) = $self->_unroll($run, $inputs, \@states);
    my $merges = $run->{merge_outputs} // ref $outputs ne 'ARRAY';
    $outputs = $self->_by_length($run, SequenceMask => $outputs) if $run->{valid_length};
    return ($merges ? $self->_merged($run, $outputs) : $self->_steps($run, $outputs), $states);
}

sub _unroll ($self, $run, $inputs, $states) {
    my (@outputs, @history);
    for my $input (@{$self->_steps($run, $inputs)}) {
        ($outputs[@outputs], $states) = $self->call($input, $states);
        push @history, $states;
    }
    return (\@outputs, $states) if !$run->{valid_length};
    my $last = sub ($index) {
        return $self->_by_length($run, SequenceLast => [map { $_->[$index] } @history], 0);
    };
    return (\@outputs, [map { $last->($_) } keys @{$states}]);
}

1;
