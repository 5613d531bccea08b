package AI::Moxie::RNN;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::NS;
use AI::Moxie::RNN::BucketSentenceIter;
use AI::Moxie::RNN::Fused;
use AI::Moxie::Util qw(arguments as_list fail);
use List::Util      qw(max);

AI::Moxie::RNN::Composite::_define(__PACKAGE__, 'AI::Moxie::RNN::Cell::Base',
    'dropout prefix=dropout_ params=');
AI::Moxie::Gluon::Object::_define(
    __PACKAGE__, ['AI::Moxie::RNN::Cell::Step'],
    RNNCell  => 'num_hidden activation=tanh prefix=rnn_ params=',
    LSTMCell => 'num_hidden prefix=lstm_ params= forget_bias=1',
    GRUCell  => 'num_hidden prefix=gru_ params=',
);
AI::Moxie::Gluon::Object::_define(__PACKAGE__, ['AI::Moxie::RNN::Fused'],
    FusedRNNCell =>
'num_hidden num_layers=1 mode=lstm bidirectional=0 dropout=0 get_next_state=0 forget_bias=1 prefix= params= initializer='
);
AI::Moxie::Gluon::Object::_export(__PACKAGE__, RNNParams => 'AI::Moxie::RNN::Params');
AI::Moxie::Gluon::Object::_export(__PACKAGE__,
    BucketSentenceIter => __PACKAGE__ . '::BucketSentenceIter');

sub encode_sentences ($, $sentences, @given) {
    my $options =
        arguments('vocab= invalid_label=-1 invalid_key= start_label=0 unknown_token=', @given);
    my ($invalid, $unknown, $next) = @{$options}{qw(invalid_label unknown_token start_label)};
    my $vocabulary = $options->{vocab} // {$options->{invalid_key} // "\n" => $invalid};
    $next = max($next, map { $_ + 1 } values %{$vocabulary}) if $options->{vocab};
    my $encode = sub ($word) {
        return $vocabulary->{$word} if exists $vocabulary->{$word};
        $word = $unknown // fail("encode_sentences: expected words of the vocabulary, found $word")
            if $options->{vocab};
        return $vocabulary->{$word} //= ($next += $next == $invalid ? 2 : 1) - 1;
    };
    return ([map { [map { $encode->($_) } @{$_}] } @{$sentences}], $vocabulary);
}

sub save_rnn_checkpoint ($, $cells, $prefix, $epoch, $symbol, $arguments, $states) {
    $arguments = $_->unpack_weights($arguments) for as_list($cells);
    return AI::Moxie->mod->model_save_checkpoint($prefix, $epoch, $symbol, $arguments, $states);
}

sub load_rnn_checkpoint ($, $cells, $prefix, $epoch) {
    my ($symbol, $arguments, $states) = AI::Moxie->mod->load_checkpoint($prefix, $epoch);
    $arguments = $_->pack_weights($arguments) for as_list($cells);
    return ($symbol, $arguments, $states);
}

sub do_rnn_checkpoint ($class, $cells, $prefix, $period = 1) {
    return sub ($epoch, @model) {
        $class->save_rnn_checkpoint($cells, $prefix, $epoch + 1, @model)
            if ($epoch + 1) % max(1, $period) == 0;
        return;
    };
}

1;

__END__

=head1 NAME

AI::Moxie::RNN - recurrent cells for symbols, and sentences in buckets

=head1 SYNOPSIS

    my $stack = mx->rnn->SequentialRNNCell;
    $stack->add(mx->rnn->LSTMCell(200, prefix => "lstm_l${_}_")) for 0, 1;
    my ($outputs, $states) = $stack->unroll($length, inputs => $embedded, merge_outputs => 1);

=head1 CELLS

    RNNCell(num_hidden, activation => 'tanh', prefix => 'rnn_', params =>)
    LSTMCell(num_hidden, prefix => 'lstm_', params =>, forget_bias => 1)
    GRUCell(num_hidden, prefix => 'gru_', params =>)
    FusedRNNCell(num_hidden, num_layers => 1, mode => 'lstm', bidirectional => 0, dropout => 0,
        get_next_state => 0, forget_bias => 1, prefix =>)
    SequentialRNNCell, with add($cell)    BidirectionalCell($l_cell, $r_cell, output_prefix => 'bi_')
    DropoutCell($rate)    ResidualCell($cell)    ZoneoutCell($cell, zoneout_outputs =>, zoneout_states =>)

A cell's variables are its prefix and C<i2h_weight>, C<i2h_bias>, C<h2h_weight> or C<h2h_bias>; a fused
one has only C<parameters>, and is the fastest. Cells share variables through C<< $cell->params >>.
For a cell of your own, extend C<AI::Moxie::RNN::Cell::Base>, and define C<call> and C<state_info>.

=over

=item $cell->($input, $states)

One step, which gives an output and a list of states. Fused and bidirectional cells can only be unrolled.

=item unroll($length, inputs =>, begin_state =>, layout => 'NTC', merge_outputs =>, input_prefix =>)

The outputs and the last states. A sequence is one symbol, or a list with one for each step. Without
inputs, it makes variables such as C<t0_data>.

=item begin_state(func =>), state_info, state_shape, reset

The first states are zeros, or with C<< func => mx->sym->can('Variable') >> variables.

=item unpack_weights(\%arrays), pack_weights(\%arrays)

To and from an array for each gate, such as C<lstm_l0_i2h_f_weight>.

=item unfuse

A stack of cells that reads a fused cell's unpacked weights.

=back

=head1 SENTENCES

=over

=item encode_sentences(\@sentences, vocab =>, invalid_label => -1, invalid_key => "\n", start_label => 0, unknown_token =>)

Gives the lists of words as lists of numbers, and the vocabulary. A word that is not in a given
vocabulary is an error, unless there is a token for such words.

=item BucketSentenceIter(\@sentences, $batch_size, buckets =>, invalid_label => -1, data_name => 'data', label_name => 'softmax_label', dtype => 'float32', layout => 'NT')

Shuffled batches for a C<BucketingModule>, whose labels are the next words. Each sentence is padded to
the shortest bucket that holds it; longer ones are left out, with a warning, and so is what does not fill
a batch. By default each length with a batch of sentences is a bucket. It has C<buckets> and
C<default_bucket_key>.

=back

=head1 CHECKPOINTS

These hold unpacked weights, so that fused and unfused cells can read each other's.

    save_rnn_checkpoint($cells, $prefix, $epoch, $symbol, \%arguments, \%states)
    load_rnn_checkpoint($cells, $prefix, $epoch)
    do_rnn_checkpoint($cells, $prefix, $period = 1), which gives an epoch_end_callback

=cut
