package AI::Moxie::Gluon::RNN;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Gluon::Builtin;
use AI::Moxie::NS;
use AI::Moxie::RNN::Composite;

my $FILLED = join q{ }, map { "${_}_initializer=" } qw(i2h_weight h2h_weight i2h_bias h2h_bias);
my $STACK  = 'layout=TNC dropout= bidirectional=0';

sub _define ($bases, @rows) { return AI::Moxie::Gluon::Object::_define(__PACKAGE__, $bases, @rows) }

_define([qw(AI::Moxie::RNN::Unrolling AI::Moxie::Gluon::Block)],
    RecurrentCell => 'prefix= params=');
_define([qw(AI::Moxie::RNN::Unrolling AI::Moxie::Gluon::HybridBlock)],
    HybridRecurrentCell => 'prefix= params=');

AI::Moxie::RNN::Composite::_define(
    __PACKAGE__,
    __PACKAGE__ . '::RecurrentCell',
    'rate axes= prefix= params='
);
AI::Moxie::Gluon::Object::_export(__PACKAGE__,
    HybridSequentialRNNCell => __PACKAGE__ . '::SequentialRNNCell');

package AI::Moxie::Gluon::RNN::Step {
    use parent -norequire, 'AI::Moxie::Gluon::Builtin';

    sub _alias     ($self) { return lc $self->_kind =~ s/Cell//r }
    sub _node_name ($self) { return $self->_step_name }

    sub _states ($self, $layout, @shape) {
        return [map { +{shape => [@shape, $self->hidden_size], __layout__ => $layout} }
                1 .. ($self->_alias eq 'lstm' ? 2 : 1)];
    }

    sub state_info ($self, $batch_size = 0) { return $self->_states(NC => $batch_size) }

    sub hybrid_forward ($self, $F, $input, $states = undef) {
        my ($output, @states) =
            $self->SUPER::hybrid_forward($F, $input, AI::Moxie::Util::as_list($states));
        return @states ? ($output, \@states) : $output;
    }
}

package AI::Moxie::Gluon::RNN::Layer {
    use parent -norequire, 'AI::Moxie::Gluon::RNN::Step';

    sub _node_name  ($self)         { return $self->prefix . 'fwd' }
    sub begin_state ($self, @given) { return $self->AI::Moxie::RNN::Unrolling::begin_state(@given) }

    sub state_info ($self, $batch_size = 0) {
        return $self->_states(
            LNC => $self->num_layers * ($self->bidirectional ? 2 : 1),
            $batch_size
        );
    }
}

_define(
    [__PACKAGE__ . '::Step', __PACKAGE__ . '::HybridRecurrentCell'],
    RNNCell  => "hidden_size activation= $FILLED input_size= prefix= params=",
    LSTMCell => "hidden_size $FILLED input_size= prefix= params= activation= recurrent_activation=",
    GRUCell  => "hidden_size $FILLED input_size= prefix= params=",
);
_define(
    [__PACKAGE__ . '::Layer', 'AI::Moxie::Gluon::HybridBlock'],
    RNN => "hidden_size num_layers=1 activation= $STACK $FILLED input_size= dtype= prefix= params=",
    map { $_ => "hidden_size num_layers=1 $STACK input_size= $FILLED dtype= prefix= params=" }
        qw(LSTM GRU),
);

1;

__END__

=head1 NAME

AI::Moxie::Gluon::RNN - recurrent layers and cells

=head1 SYNOPSIS

    my $lstm = gluon->rnn->LSTM(100, 2, layout => 'NTC');
    $lstm->initialize;
    my ($outputs, $states) = $lstm->($sequence, $lstm->begin_state($batch_size));

=head1 LAYERS

    LSTM, GRU(hidden_size, num_layers => 1, layout => 'TNC', dropout => 0, bidirectional => 0, input_size =>)
    RNN(hidden_size, num_layers => 1, activation => 'relu', layout => 'TNC', ...)

They take a whole sequence, and are faster than cells. Given only that, they give only a sequence.
Given a list of states too, they also give the last states.

=head1 CELLS

    RNNCell(hidden_size, activation => 'tanh')    LSTMCell(hidden_size)    GRUCell(hidden_size)
    SequentialRNNCell, with add($cell)            BidirectionalCell($l_cell, $r_cell)
    DropoutCell($rate)    ResidualCell($cell)     ZoneoutCell($cell, zoneout_outputs =>, zoneout_states =>)

C<< $cell->($input, $states) >> takes one step, and gives an output and a list of states. Layers and
the first three cells also take C<input_size>, C<i2h_weight_initializer> and the like, C<prefix> and
C<params>. For a cell of your own, extend C<AI::Moxie::Gluon::RNN::RecurrentCell> or
C<AI::Moxie::Gluon::RNN::HybridRecurrentCell>, and define C<state_info> too.

=head1 METHODS

=over

=item state_info($batch_size), begin_state($batch_size, func =>, ctx =>, dtype =>)

The first states are zeros: arrays, or symbols if there is no batch size. C<func> makes them
otherwise: a method such as C<< mx->nd->can('ones') >>, or code that takes C<name> and C<shape> as pairs.

=item unroll($length, $inputs, begin_state =>, layout => 'NTC', merge_outputs =>, valid_length =>)

For cells. Gives the outputs and the last states. A sequence is one array or symbol, or a list with
one for each step; C<merge_outputs> chooses for the outputs. Beyond an example's C<valid_length> its
outputs are 0 and its states stand still.

=item reset

Forgets the steps so far.

=back

=cut
