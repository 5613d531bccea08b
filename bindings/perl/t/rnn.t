use v5.26;
use warnings;
use lib 't/lib';

use AI::Moxie qw(mx);
use Checks;
use File::Temp qw(tempdir);

my $folder = tempdir(CLEANUP => 1);
mx->random->seed(1);

sub unrolled {
    my ($cell)    = @_;
    my ($outputs) = $cell->unroll(2, input_prefix => 'rnn_');
    $outputs = mx->sym->Group($outputs);
    my (undef, $shapes) = $outputs->infer_shape(rnn_t0_data => [10, 8], rnn_t1_data => [10, 8]);
    return [$outputs->list_outputs->[1], $shapes->[1]];
}

sub parts_of {
    my @prefixes = @_;
    return [
        map {
            my $prefix = $_;
            map { "$prefix$_" } qw(h2h_bias h2h_weight i2h_bias i2h_weight)
        } @prefixes
    ];
}

subtest 'names and shapes' => sub {
    for my $kind (qw(RNNCell LSTMCell GRUCell)) {
        my $cell = mx->rnn->$kind(num_hidden => 5, prefix => 'rnn_');
        is_deeply(unrolled($cell), ['rnn_t1_out_output', [10, 5]], $kind);
        is_deeply([sort keys %{$cell->params->_params}], parts_of('rnn_'));
    }
    my $stack = mx->rnn->SequentialRNNCell();
    $stack->add(mx->rnn->LSTMCell(8, prefix => "lstm_l${_}_")) for 0, 1;
    is_deeply([sort keys %{$stack->params->_params}], parts_of(qw(lstm_l0_ lstm_l1_)));
    is_deeply($stack->state_shape,                    [([0, 8]) x 4]);
    is_deeply(unrolled($stack),                       ['lstm_l1_t1_out_output', [10, 8]]);
    is_deeply(
        unrolled(mx->rnn->ResidualCell(mx->rnn->GRUCell(8))),
        ['gru_t1_out_plus_residual_output', [10, 8]]
    );
    my @pair = map { mx->rnn->LSTMCell(5, prefix => $_) } qw(l_ r_);
    is_deeply(unrolled(mx->rnn->BidirectionalCell(@pair, output_prefix => 'rnn_bi_')),
        ['rnn_bi_t1_output', [10, 10]]);
    is_deeply(
        unrolled(mx->rnn->ZoneoutCell(
            mx->rnn->RNNCell(5),
            zoneout_outputs => 0.5,
            zoneout_states  => 0.5
        ))->[1],
        [10, 5]
    );
    is_deeply(unrolled(mx->rnn->DropoutCell(0.5))->[1], [10, 8]);
    fails_with(sub { mx->rnn->FusedRNNCell(5, mode => 'lsmt') }, qr/mode.*lsmt/);
    fails_with(sub { $stack->add(mx->gluon->rnn->GRUCell(1)) },  qr/expected a cell of mx->rnn/);
};

subtest 'single steps, with shared variables' => sub {
    my $encoder = mx->rnn->LSTMCell(3, prefix => 'coder_');
    my $decoder = mx->rnn->LSTMCell(3, prefix => 'other_', params => $encoder->params);
    my ($output, $states) =
        $encoder->(mx->sym->var('x'), $encoder->begin_state(func => mx->sym->can('Variable')));
    ($output) = $decoder->($output, $states);
    is_deeply([sort @{$output->list_arguments}],
        [qw(coder_begin_state_0 coder_begin_state_1), @{parts_of('coder_')}, 'x']);
};

sub module_of {
    my ($cell, $layout) = @_;
    my ($outputs) =
        $cell->unroll(3, inputs => mx->sym->var('data'), layout => $layout, merge_outputs => 1);
    my $module = mx->mod->Module($outputs, label_names => []);
    $module->bind(data_shapes => [['data', [3, 3, 4]]], for_training => 0);
    return $module;
}

subtest 'the forget gate starts open' => sub {
    my $module = module_of(mx->rnn->LSTMCell(2, forget_bias => 3), 'NTC');
    $module->init_params;
    holds(($module->get_params)[0]{lstm_i2h_bias}, [0, 0, 3, 3, 0, 0, 0, 0]);
};

subtest 'an unfused stack reads the checkpoint of a fused cell' => sub {
    my $batch = mx->io->DataBatch(data => [mx->nd->random->uniform(-1, 1, [3, 3, 4])]);
    for my $case (
        [lstm     => 1, 'NTC'],
        [gru      => 0, 'TNC'],
        [rnn_tanh => 1, 'TNC'],
        [rnn_relu => 0, 'NTC']
        )
    {
        my ($mode, $both_ways, $layout) = @{$case};
        my $fused = mx->rnn->FusedRNNCell(
            5,
            num_layers    => 2,
            mode          => $mode,
            bidirectional => $both_ways,
            dropout       => 0.5
        );
        my $stack = $fused->unfuse;
        my ($first, $second) = map { module_of($_, $layout) } $fused, $stack;
        $first->init_params(initializer => mx->init->Uniform(1));
        mx->rnn->do_rnn_checkpoint($fused, "$folder/$mode", 2)
            ->($_, $first->symbol, $first->get_params)
            for 0, 1;
        ok(!-e "$folder/$mode-0001.params");
        my (undef, $arguments, $states) =
            mx->rnn->load_rnn_checkpoint([$stack], "$folder/$mode", 2);
        $second->set_params($arguments, $states);
        $_->forward($batch) for $first, $second;
        close_to($second->get_outputs->[0], $first->get_outputs->[0], $mode);
        close_to($fused->pack_weights($stack->unpack_weights($arguments))->{"${mode}_parameters"},
            ($first->get_params)[0]{"${mode}_parameters"});
    }
    fails_with(sub { mx->rnn->GRUCell(1)->pack_weights({}) }, qr/gru_i2h_r_weight/);
    my (undef, $states) = mx->rnn->FusedRNNCell(5, get_next_state => 1)->unroll(2);
    is(scalar @{$states}, 2);
};

subtest 'encoding' => sub {
    my ($encoded, $vocabulary) =
        mx->rnn->encode_sentences([[qw(a b)], [qw(c a)]], invalid_label => 1);
    is_deeply([$encoded, $vocabulary], [[[0, 2], [3, 0]], {"\n" => 1, a => 0, b => 2, c => 3}]);
    fails_with(sub { mx->rnn->encode_sentences([['d']], vocab => $vocabulary) }, qr/found d/);
    ($encoded) =
        mx->rnn->encode_sentences([[qw(d b e)]], vocab => $vocabulary, unknown_token => q{?});
    is_deeply($encoded, [[4, 2, 4]]);
};

subtest 'sentences in buckets' => sub {
    my @sentences = ([1], [2, 3], [4, 5, 6], [7, 8, 9, 10], [1 .. 9]);
    for my $layout (qw(NT TN)) {
        my @warnings;
        local $SIG{__WARN__} = sub { push @warnings, @_ };
        my $batches = mx->rnn->BucketSentenceIter(
            \@sentences, 2,
            buckets       => [4, 2, 6],
            invalid_label => 0,
            layout        => $layout
        );
        like("@warnings", qr/discarded 1 /);
        is_deeply($batches->provide_data->[0]->shape, $layout eq 'NT' ? [2, 4] : [4, 2]);
        my @seen;
        while (my $batch = <$batches>) {
            my ($data, $label) =
                map { ($layout eq 'NT' ? $_->[0] : $_->[0]->T)->aspdl->unpdl } $batch->data,
                $batch->label;
            push @seen, map { $batch->bucket_key . ": @{$data->[$_]} / @{$label->[$_]}" } 0, 1;
        }
        is_deeply([sort @seen],
            ['2: 1 0 / 0 0', '2: 2 3 / 3 0', '4: 4 5 6 0 / 5 6 0 0', '4: 7 8 9 10 / 8 9 10 0']);
    }
    is_deeply(mx->rnn->BucketSentenceIter([[1], [1, 2], [3, 4]], 2)->buckets, [2]);
    fails_with(sub { mx->rnn->BucketSentenceIter([], 2) }, qr/fit a bucket/);
};

done_testing;
