use v5.26;
use warnings;
use experimental 'signatures';
use lib 't/lib';

use AI::Moxie qw(mx);
use AI::Moxie::Base;
use AI::Moxie::TestUtils qw(same);
use Checks;
use File::Temp qw(tempdir);

my $folder = tempdir(CLEANUP => 1);
my @log;
local $SIG{__WARN__} = sub { $_[0] =~ /^(?:Epoch|Batch)/ ? push @log, @_ : fail("warning: @_") };

# Two classes, by the sign of the sum of two numbers.
mx->random->seed(1);
my $points  = mx->nd->random->normal(shape => [50, 2]);
my $classes = $points->sum(axis => 1) > 0;
my $net     = mx->sym->Variable('data')->FullyConnected(num_hidden => 2, name => 'fc')
    ->SoftmaxOutput(name => 'softmax');
my $line = mx->sym->Variable('data')->FullyConnected(num_hidden => 1, name => 'fc', no_bias => 1)
    ->LinearRegressionOutput(name => 'softmax');

sub batches (@) {
    return mx->io->NDArrayIter(data => $points->aspdl, label => $classes->aspdl, batch_size => 16);
}
sub weight_of ($model) { return ($model->get_params)[0]{fc_weight} }

sub fitted (@options) {
    my $model = mx->mod->Module(symbol => $net);
    mx->random->seed(2);
    $model->fit(
        batches,
        num_epoch        => 3,
        optimizer_params => {learning_rate => 1, momentum => 0.5},
        @options
    );
    return $model;
}

subtest 'fit, score and predict' => sub {
    my (@batches, @epochs, @validated);
    my $model = fitted(
        eval_data          => batches,
        eval_metric        => ['acc', 'ce'],
        batch_end_callback =>
            [mx->callback->Speedometer(16, 2), sub { push @batches, $_[0]->epoch . $_[0]->nbatch }],
        epoch_end_callback =>
            sub { push @epochs, [$_[0], $_[1]->name, [sort keys %{$_[2]}], $_[3]] },
        eval_batch_end_callback => sub { push @validated, $_[0]->nbatch },
    );
    is("@batches",   '00 01 02 03 10 11 12 13 20 21 22 23');
    is("@validated", join q{ }, (0 .. 3) x 3);
    is_deeply($epochs[2], [2, 'softmax', [qw(fc_bias fc_weight)], {}]);
    is(
        scalar(
            grep { /^Epoch\[\d\] Batch \[2\]\tSpeed: [\d.]+ samples.sec\tTrain-accuracy=/ } @log
        ),
        3
    );
    is(scalar(grep { /^Epoch\[\d\] Validation-cross-entropy=0/ } @log), 3);

    my $outputs = $model->predict(batches);
    is_deeply($outputs->shape, [50, 2]);
    my $accuracy = ($outputs->argmax(axis => 1) == $classes)->mean->asscalar;
    cmp_ok($accuracy, '>', 0.9);
    close_to($model->score(batches, 'acc')->{accuracy},            $accuracy);
    close_to($model->predict($points),                             $outputs);
    close_to($model->predict(batches, merge_batches => 0)->[3][0], $outputs->slice([48, 49]));
    is_deeply($model->predict(batches, num_batch => 2, always_output_list => 1)->[0]->shape,
        [32, 2]);
    is_deeply($model->output_shapes, [['softmax_output', [16, 2]]]);
};

subtest 'a step by hand' => sub {
    my $batch = mx->io->DataBatch(
        data  => [mx->nd->array([[1], [3]])],
        label => [mx->nd->array([[0], [0]])]
    );
    my %expected = (name => 2 - 0.125 * 20 / 2, object => 2 - 0.125 * 20);
    for my $way (sort keys %expected) {
        my $model = AI::Moxie::Module->new(symbol => $line, context => [mx->cpu(0), mx->cpu(1)]);
        $model->bind(
            data_shapes      => [['data', [2, 1]]],
            label_shapes     => [mx->io->DataDesc('softmax_label', [2, 1])],
            inputs_need_grad => 1
        );
        $model->init_params(initializer => mx->init->Constant(2));
        $model->init_optimizer(
            optimizer_params => {learning_rate => 0.125},
            $way eq 'name' ? () : (optimizer => mx->opt->SGD(learning_rate => 0.125))
        );
        $model->forward($batch);
        holds($model->get_outputs->[0], [[2], [6]]);
        $model->update_metric(my $metric = mx->metric->MSE, $batch->label);
        is_deeply([$metric->get], ['mse', 20]);
        $model->backward;
        holds($model->get_input_grads->[0], [[4], [12]]);
        $model->update;
        holds(weight_of($model), [[$expected{$way}]], "an optimizer by $way");
        $model->init_params(initializer => mx->init->One);
        holds(weight_of($model), [[$expected{$way}]]);
        $model->init_params(initializer => mx->init->One, force_init => 1);
        $model->reshape(data_shapes => [['data', [1, 1]]]);
        $model->forward(mx->io->DataBatch(data => [mx->nd->array([[7]])]));
        holds($model->get_outputs->[0], [[7]]);
    }
};

subtest 'checkpoints' => sub {
    my $whole = fitted(epoch_end_callback => mx->callback->do_checkpoint("$folder/each"));
    my ($symbol, $arguments, $states) = AI::Moxie::Module->load_checkpoint("$folder/each", 3);
    ok(same($arguments->{fc_weight}, weight_of($whole)));

    my $reader = mx->mod->Module(symbol => $symbol, label_names => undef);
    $reader->bind(data_shapes => [['data', [1, 2]]], for_training => 0);
    $reader->set_params($arguments, $states);
    close_to($reader->predict(batches), $whole->predict(batches));

    mx->model->save_onnx("$folder/net.onnx", $symbol, $arguments, $states, data => [-1, 2]);
    my ($imported, @parameters) = mx->model->load_onnx("$folder/net.onnx");
    my $importer = mx->mod->Module(symbol => $imported, label_names => undef);
    $importer->bind(data_shapes => [['data', [1, 2]]], for_training => 0);
    $importer->set_params(@parameters);
    close_to($importer->predict(batches), $whole->predict(batches));

    $reader->bind(data_shapes => [['data', [4, 2]]], force_rebind => 1);
    $reader->save_params("$folder/params");
    $reader->load_params("$folder/params");
    ok(same(weight_of($reader), weight_of($whole)));
    fails_with(sub { $reader->set_params({}, {}) }, 'fc_');
    fails_with(sub { $reader->set_params({%{$arguments}, spare => $points}, {}, allow_extra => 0) },
        'spare');

    fitted(num_epoch => 2)->save_checkpoint("$folder/part", 2, 1);
    for my $with_states (0, 1) {
        my $resumed = mx->mod->Module->load("$folder/part", 2, $with_states, context => mx->cpu);
        $resumed->fit(
            batches,
            begin_epoch      => 2,
            num_epoch        => 3,
            optimizer_params => {learning_rate => 1, momentum => 0.5}
        );
        is(0 + same(weight_of($resumed), weight_of($whole)),
            $with_states, 'only the momentum makes it the same run');
    }
};

subtest 'fixed, scaled and shared parameters' => sub {
    my $model = mx->mod->Module($net, fixed_param_names => ['fc_weight']);
    $model->fit(
        batches,
        num_epoch     => 1,
        arg_params    => {fc_weight => mx->nd->ones([2, 2])},
        allow_missing => 1
    );
    holds(weight_of($model), [[1, 1], [1, 1]]);
    my $sgd = mx->opt->SGD;
    $sgd->set_lr_mult({fc_weight => 0});
    holds(weight_of(fitted(optimizer => $sgd, initializer => mx->init->One)), [[1, 1], [1, 1]]);
    my $twin = mx->mod->Module($net);
    $twin->bind(data_shapes => [['data', [1, 2]]], shared_module => $model);
    $model->set_params({fc_weight => mx->nd->zeros([2, 2])}, {}, allow_missing => 1);
    holds(weight_of($twin), [[0, 0], [0, 0]]);
};

subtest 'inputs go by name' => sub {
    my $model = mx->mod->Module(mx->sym->var('b') - mx->sym->var('a'), data_names => [qw(b a)]);
    my $data  = mx->io->NDArrayIter({data => {a => pdl([1, 2]), b => pdl([10, 20])}});
    $model->bind(data_shapes => $data->provide_data, for_training => 0);
    $model->init_params;
    holds($model->predict($data), [9, 18]);
};

subtest 'states' => sub {
    my $sum = mx->sym->var('data') + mx->sym->var('total', shape => [0, 2]);
    my $model =
        mx->mod->Module($sum, state_names => ['total'], context => [mx->cpu(0), mx->cpu(1)]);
    $model->bind(data_shapes => [['data', [2, 2]]], inputs_need_grad => 1);
    $model->init_params;
    my $ones = mx->nd->ones([2, 2]);
    for (1 .. 3) {
        $model->forward(mx->io->DataBatch(data => [$ones]));
        $model->set_states(states => $model->get_outputs(0));
    }
    holds($model->get_states->[0], [[3, 3], [3, 3]]);
    $model->backward([$ones]);
    is(scalar @{$model->get_input_grads}, 1);
    is_deeply([$model->get_params], [{}, {}]);
    $model->reshape(data_shapes => [['data', [4, 2]]]);
    $model->set_states(value => 5);
    holds($model->predict(mx->nd->ones([4, 2])), [([6, 6]) x 4]);
    fails_with(sub { $model->set_states([$ones, $ones]) }, 'expected 1 states, found 2');
};

subtest 'the batch size that divides gradients is that of the binding' => sub {
    for my $layout (qw(NT TN)) {
        my $model = mx->mod->Module(
            mx->sym->var('data')->broadcast_add(mx->sym->var('bias', shape => [1])));
        $model->bind(data_shapes => [mx->io->DataDesc('data', [2, 4], layout => $layout)]);
        $model->set_params(arg_params => {bias => mx->nd->zeros([1])});
        $model->init_optimizer(optimizer_params => {learning_rate => 1});
        $model->forward(mx->io->DataBatch(data => [mx->nd->ones([3, 4])]));
        $model->backward([mx->nd->ones([3, 4])]);
        $model->update;
        holds(($model->get_params)[0]{bias}, [$layout eq 'NT' ? -12 / 2 : -12 / 4]);
    }
};

subtest 'several contexts do not divide time' => sub {
    my $model =
        mx->mod->Module(mx->sym->var('data')->flip(axis => 0), context => [mx->cpu(0), mx->cpu(1)]);
    $model->bind(data_shapes => [mx->io->DataDesc('data', [2, 2], layout => 'TN')]);
    $model->init_params;
    $model->forward(mx->io->DataBatch(data => [mx->nd->array([[1, 2], [3, 4]])]));
    holds($model->get_outputs->[0], [[3, 4], [1, 2]]);
};

subtest 'going on from where an iterator is' => sub {
    my ($model, $rows) = (fitted(), batches);
    is(scalar @{$rows}, 4) for 1, 2;
    $model->score($rows, 'acc', num_batch => 1, reset => 0);
    close_to($model->predict($rows, reset => 0), $model->predict($points->slice([16, 49])));
};

subtest 'monitors' => sub {
    my $monitor  = mx->Monitor(1, stat_func => sub { $_[0]->sum }, pattern => 'fc', sort => 1);
    my $executor = $net->simple_bind(shapes => {data => [1, 2]});
    $executor->arg_dict->{fc_bias} .= 2;
    $monitor->install($executor);
    $monitor->tic;
    $executor->forward;
    is_deeply($monitor->toc, [[1, 'fc_bias', 4], [1, 'fc_output', 4], [1, 'fc_weight', 0]]);
    fitted(monitor => AI::Moxie::Monitor->new(6, pattern => '.*weight'));
    is(scalar(grep { /^Batch: +\d+ +fc_weight \d/ } @log), 2);
};

subtest 'bad input' => sub {
    fails_with(sub { mx->mod->Module($net)->fit(batches) }, 'num_epoch is required');
    fails_with(sub { fitted(epochs => 1) },                 'unknown argument epochs');
    fails_with(sub { fitted(optimizer => 'sdg') },          'optimizer: expected one of');
    fails_with(sub { fitted(kvstore => 'nccl') },           'no GPU can be used');
    fails_with(sub { mx->mod->Module($net)->fit([], num_epoch => 1) }, 'expected an iterator');
    fails_with(sub { mx->mod->Module($net)->predict(batches) },        'call bind first');
    fails_with(sub { mx->mod->Module('net') },                         'expected a Symbol');
    fails_with(sub { AI::Moxie::Module->load("$folder/absent", 1) },   'absent-symbol.json');
};

done_testing;
