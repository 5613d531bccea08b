package AI::Moxie::RNN::Fused;

use v5.26;
use warnings;
use experimental 'signatures';

# The behavior of AI::Moxie::RNN's FusedRNNCell: the RNN operator, with one vector of parameters.

use AI::Moxie::RNN::Cell;
use parent -norequire, 'AI::Moxie::RNN::Cell::Gated';

use AI::Moxie::Util qw(fail);
use List::Util      qw(product sum0);

sub BUILD ($self, $options) {
    $self->_gates;
    $options->{prefix} //= "$options->{mode}_";
    my $init = AI::Moxie::Initializer->FusedRNN(
        init => $options->{initializer},
        %{$options}{qw(num_hidden num_layers mode bidirectional forget_bias)}
    );
    $self->{_variable} = $self->params->get(parameters => init => $init);
    return;
}

sub _sides  ($self) { return $self->{_options}{bidirectional} ? qw(l r) : 'l' }
sub _layers ($self) { return 0 .. $self->{_options}{num_layers} - 1 }
sub _width  ($self) { return $self->{_options}{bidirectional} ? 2 : 1 }

sub state_info ($self, @) {
    return $self->_states(LNC => $self->_width * $self->{_options}{num_layers}, 0);
}
sub forward (@) { return fail('a FusedRNNCell cannot take one step; use unroll') }

sub _unroll ($self, $run, $inputs, $states) {
    fail('valid_length is not implemented for a FusedRNNCell') if $run->{valid_length};
    my $options = $self->{_options};
    my $swapped = sub ($sequence) {
        return $run->{axis} ? $sequence->SwapAxis(dim1 => 0, dim2 => 1) : $sequence;
    };
    my ($outputs, @states) = @{AI::Moxie::Symbol->RNN(
            $swapped->($self->_merged($run, $inputs)), $self->{_variable}, @{$states},
            name          => $self->prefix . 'rnn',
            state_size    => $self->_units,
            p             => $options->{dropout},
            state_outputs => $options->{get_next_state},
            %{$options}{qw(mode num_layers bidirectional)},
        )
    };
    return ($swapped->($outputs), \@states);
}

# The name and shape of each gate's matrices and biases, in the vector's order.
sub _pieces ($self, $input_size) {
    my ($units, @weights, @biases) = ($self->_units);
    for my $layer ($self->_layers) {
        my %columns = (i2h => $layer ? $self->_width * $units : $input_size, h2h => $units);
        for my $prefix (map { $self->prefix . "$_${layer}_" } $self->_sides) {
            for my $source (qw(i2h h2h)) {
                push @weights,
                    map { [$_, $units, $columns{$source}] }
                    $self->_gate_names($prefix, "${source}_weight");
                push @biases, map { [$_, $units] } $self->_gate_names($prefix, "${source}_bias");
            }
        }
    }
    return (@weights, @biases);
}

sub unpack_weights ($self, $given) {
    my %arrays     = %{$given};
    my $vector     = $self->_take(\%arrays, $self->{_variable}->name);
    my $fixed      = sum0 map { product @{$_}[1 .. $#{$_}] } $self->_pieces(0);
    my $input_size = ($vector->size - $fixed) / ($self->_width * $self->_units * $self->_gates);
    fail("expected the parameters of this cell, found $vector")
        if $input_size < 1 || $input_size != int $input_size;
    my $end = 0;
    for my $piece ($self->_pieces($input_size)) {
        my ($name, @shape) = @{$piece};
        my $begin = $end;
        $end += product @shape;
        $arrays{$name} = $vector->slice([$begin, $end - 1])->reshape(\@shape)->copy;
    }
    return \%arrays;
}

sub pack_weights ($self, $given) {
    my %arrays = %{$given};
    my @pieces = map { $self->_take(\%arrays, $_->[0])->reshape([-1]) } $self->_pieces(0);
    return {%arrays, $self->{_variable}->name => AI::Moxie::NDArray->concatenate(\@pieces)};
}

sub unfuse ($self) {
    my ($mode, $dropout) = @{$self->{_options}}{qw(mode dropout)};
    my ($kind, @activation) =
        $mode =~ /^rnn_(\w+)/ ? ('RNNCell', activation => $1) : uc($mode) . 'Cell';
    my $stack = AI::Moxie::RNN->SequentialRNNCell;
    for my $layer ($self->_layers) {
        my @cells = map {
            AI::Moxie::RNN->$kind($self->_units, @activation,
                prefix => $self->prefix . "$_${layer}_")
        } $self->_sides;
        $stack->add(AI::Moxie::RNN->DropoutCell($dropout)) if $dropout && $layer;
        $stack->add(
            @cells == 1 ? @cells : AI::Moxie::RNN->BidirectionalCell(
                @cells, output_prefix => $self->prefix . "bi_${mode}_$layer"
            )
        );
    }
    return $stack;
}

1;
