use v5.26;
use warnings;
use lib 't/lib';

use AI::Moxie        qw(mx);
use AI::Moxie::Gluon qw(gluon);
use Checks;
use File::Temp qw(tempdir);

mx->random->seed(1);
my $sequence = mx->nd->random->uniform(-1, 1, [2, 3, 4]);

sub ready {
    my ($block) = @_;
    $block->initialize(mx->init->Uniform(1));
    return $block;
}

sub step_of {
    my ($steps, $index) = @_;
    return $steps->slice('X', $index)->reshape([0, -1]);
}

package Unrolled {
    use AI::Moxie::Gluon::Mouse;
    use AI::Moxie::Function::Parameters;
    extends 'AI::Moxie::Gluon::HybridBlock';

    has cell => (is => 'ro');

    method hybrid_forward ($F, $x) { return ($self->cell->unroll(3, $x, merge_outputs => 1))[0] }
}

package Summing {
    use AI::Moxie::Gluon::Mouse;
    use AI::Moxie::Function::Parameters;
    extends 'AI::Moxie::Gluon::RNN::HybridRecurrentCell';

    method state_info     ($batch_size = 0) { return [{shape => [$batch_size, 4]}] }
    method hybrid_forward ($F, $x, $states) { return ($x + $states->[0], [$x + $states->[0]]) }
}

subtest 'names on symbols' => sub {
    for my $kind (qw(RNNCell LSTMCell GRUCell)) {
        my $cell = gluon->rnn->$kind(100, prefix => 'rnn_');
        my ($outputs) = $cell->unroll(2, [map { mx->sym->var("x$_") } 0, 1]);
        $outputs = mx->sym->Group($outputs);
        is_deeply([sort $cell->collect_params->keys],
            [qw(rnn_h2h_bias rnn_h2h_weight rnn_i2h_bias rnn_i2h_weight)]);
        is_deeply($outputs->list_outputs, [qw(rnn_t0_out_output rnn_t1_out_output)]);
        is_deeply(($outputs->infer_shape(x0 => [10, 50], x1 => [10, 50]))[1],
            [[10, 100], [10, 100]]);
    }
};

subtest 'a layer equals its cell, unrolled' => sub {
    for my $kind (qw(RNN LSTM GRU)) {
        my $layer = ready(
            gluon->rnn->$kind(5, layout => 'NTC', $kind eq 'RNN' ? (activation => 'tanh') : ()));
        my $name = "${kind}Cell";
        my $cell = gluon->rnn->$name(5, prefix => 'l0_');
        my ($outputs, $states) = @{$layer->($sequence, $layer->begin_state(2))};
        $cell->$_->set_data($layer->${\"l0_$_"}->data)
            for qw(i2h_weight h2h_weight i2h_bias h2h_bias);
        for my $is_compiled (0, 1) {
            $_->hybridize($is_compiled) for $layer, $cell;
            my ($steps, $last) = $cell->unroll(3, $sequence, merge_outputs => 1);
            close_to($steps,              $outputs, $kind);
            close_to($layer->($sequence), $outputs);
            close_to($last->[$_],         $states->[$_]) for keys @{$states};
        }
    }
};

subtest 'first states' => sub {
    my $lstm = gluon->rnn->LSTM(5, 3, bidirectional => 1);
    is_deeply([map { $_->shape } @{$lstm->begin_state(batch_size => 2, ctx => mx->cpu)}],
        [([6, 2, 5]) x 2]);
    my $cell = gluon->rnn->GRUCell(2);
    holds($cell->begin_state(1, func => mx->nd->can('ones'))->[0], [[1, 1]]);
    holds(
        $cell->begin_state(1, func => sub { my %given = @_; mx->nd->full($given{shape}, 3) })->[0],
        [[3, 3]]
    );
};

subtest 'composite cells' => sub {
    my $sums  = $sequence->cumsum(axis => 1);
    my $stack = gluon->rnn->SequentialRNNCell;
    $stack->add($_)
        for gluon->rnn->ResidualCell(Summing->new), gluon->rnn->DropoutCell(0.5),
        gluon->rnn->ZoneoutCell(Summing->new, zoneout_outputs => 0.5, zoneout_states => 0.5);
    my ($outputs, $states) = $stack->unroll(3, $sequence, merge_outputs => 1);
    close_to($outputs, ($sums + $sequence)->cumsum(axis => 1));
    close_to(($stack->(step_of($sequence, 0), $stack->begin_state(2)))[0], step_of($outputs, 0));
    fails_with(sub { $stack->($sequence, []) },      qr/expected 2 states, found 0/);
    fails_with(sub { $stack->unroll(4, $sequence) }, qr/expected 4 steps.*found 3/);

    my $both = gluon->rnn->BidirectionalCell(Summing->new, Summing->new);
    ($outputs, $states) = $both->unroll(3, $sequence, merge_outputs => 1);
    close_to($outputs,
        $sums->concat($sequence->flip(axis => 1)->cumsum(axis => 1)->flip(axis => 1), dim => 2));
    fails_with(sub { $both->($sequence, $states) }, qr/use unroll/);
};

subtest 'dropout and zoneout act in training' => sub {
    my $ones   = mx->nd->ones([50, 2, 4]);
    my $values = sub {
        my ($cell) = @_;
        my ($outputs) =
            mx->autograd->train_mode(sub { $cell->unroll(2, $ones, merge_outputs => 0) });
        return [$outputs->[1]->aspdl->uniq->list];
    };
    is_deeply($values->(gluon->rnn->DropoutCell(0.5)),                  [0, 2]);
    is_deeply($values->(gluon->rnn->ZoneoutCell(Summing->new, 0.5, 0)), [0, 1, 2]);
    is_deeply($values->(gluon->rnn->ZoneoutCell(Summing->new, 0, 0.5)), [1, 2]);
};

subtest 'valid lengths' => sub {
    my $cell =
        ready(gluon->rnn->BidirectionalCell(gluon->rnn->LSTMCell(5), gluon->rnn->GRUCell(5)));
    my ($outputs, $states) =
        $cell->unroll(3, $sequence, valid_length => mx->nd->array([2, 3]), merge_outputs => 1);
    my ($short, $last) = $cell->unroll(2, $sequence->slice(0, [0, 1], 'X'), merge_outputs => 1);
    close_to($outputs->at(0),      $short->concat(mx->nd->zeros([1, 1, 10]), dim => 1));
    close_to($states->[$_]->at(0), $last->[$_]) for 0 .. 2;
};

subtest 'unrolling within a compiled block' => sub {
    my $net = ready(Unrolled->new(cell => gluon->rnn->ResidualCell(gluon->rnn->LSTMCell(4))));
    my @gradients;
    for my $is_compiled (0, 1) {
        $net->hybridize($is_compiled);
        mx->autograd->record(sub { $net->($sequence) })->backward;
        push @gradients, ($net->collect_params->values)[0]->grad->copy;
    }
    close_to(@gradients);
    ok($gradients[0]->norm->asscalar > 0);
    my $path = tempdir(CLEANUP => 1) . '/cell.params';
    $net->save_parameters($path);
    ok(mx->nd->load($path)->{'cell.base_cell.i2h_weight'});
};

done_testing;
