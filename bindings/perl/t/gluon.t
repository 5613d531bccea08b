use v5.26;
use warnings;
use lib 't/lib';

use AI::Moxie            qw(mx);
use AI::Moxie::AutoGrad  qw(autograd);
use AI::Moxie::Gluon     qw(gluon);
use AI::Moxie::Gluon::NN qw(nn);
use Checks;
use File::Temp qw(tempdir);

my $folder = tempdir(CLEANUP => 1);
mx->random->seed(1);
sub row { return mx->nd->array([[1, 2]]) }

package Net {
    use AI::Moxie::Gluon::Mouse;
    use AI::Moxie::Function::Parameters;
    extends 'AI::Moxie::Gluon::HybridBlock';

    has units  => (is => 'ro', default => 3);
    has output => (is => 'rw');

    sub python_constructor_arguments { return ['units'] }

    sub BUILD {
        my $self = shift;
        return $self->name_scope(sub {
            $self->hidden(nn->Dense($self->units, activation => 'relu'));
            $self->output(nn->Dense(1));
        });
    }

    method hybrid_forward (GluonClass $F, GluonInput $x) {
        $self->{passes}++;
        return $self->output->($F->square($self->hidden->($x)));
    }
}

package Affine {
    use AI::Moxie::Gluon::Mouse;
    use AI::Moxie::Function::Parameters;
    extends 'AI::Moxie::Gluon::HybridBlock';

    method BUILD (@) {
        $self->weight($self->params->get('weight', shape => [1, 0], allow_deferred_init => 1));
        $self->shift($self->params->get_constant('shift', [[10]]));
    }

    method hybrid_forward ($F, $x, $factor, : $weight, : $shift) {
        my $product = $F->FullyConnected($x->[0], $weight, num_hidden => 1, no_bias => 1);
        return ($product * $factor, [$product + $shift, 'text']);
    }
}

package Sevens {
    use Mouse;
    extends 'AI::Moxie::Initializer';

    sub _init_weight { my (undef, undef, $array) = @_; return $array .= 7 }
}

sub names_of {
    my ($block, @pattern) = @_;
    return [$block->collect_params(@pattern)->keys];
}

subtest 'parameters' => sub {
    my $p = gluon->Parameter('weight', shape => [2, 0], lr_mult => 0.5);
    fails_with(sub { $p->data }, qr/'weight'.*initialize/);
    $p->initialize(init => 'ones', ctx => [mx->cpu]);
    is_deeply([$p->shape, $p->lr_mult, $p->grad_req, $p->var->name],
        [[2, 0], 0.5, 'write', 'weight']);
    fails_with(sub { $p->shape([3, 1]) }, qr/expected shape/);
    $p->shape([2, 1]);
    holds($p->data(mx->cpu), [[1], [1]]);
    $p->data .= 2;
    autograd->record(sub { $p->data * $p->data })->backward;
    holds($p->list_grad->[0], [[4], [4]]);
    $p->zero_grad;
    holds($p->grad, [[0], [0]]);
    $p->set_data([[5], [6]]);
    $p->cast('float64');
    is($p->data->dtype, 'float64');
    holds($p->data, [[5], [6]]);
    fails_with(sub { $p->data(mx->cpu(1)) },                            qr/cpu\(0\)/);
    fails_with(sub { $p->initialize(ctx => [mx->cpu(0), mx->cpu(1)]) }, qr/not implemented/);
    fails_with(sub { $p->grad_req('sometimes') },                       qr/sometimes/);
    fails_with(sub { nn->Embedding(2, 2, sparse_grad => 1) },           qr/not implemented/);
};

subtest 'dictionaries' => sub {
    my $params = gluon->ParameterDict('net_');
    is($params->get('weight', shape => [2]), $params->get('weight'));
    $params->initialize(mx->init->Constant(3), ctx => mx->cpu);
    $params->save("$folder/dict.params");
    my $other = gluon->ParameterDict('net_');
    $other->get('weight');
    $other->load("$folder/dict.params", ctx => mx->cpu);
    holds($other->get('weight')->data, [3, 3]);
    is("$other", "net_ (\n  Parameter net_weight (shape=(2), dtype=float32)\n)");
    $other->get('bias');
    fails_with(sub { $other->load("$folder/dict.params") }, qr/dict[.]params.*net_bias/);
    fails_with(sub { $other->update($params) },             qr/net_weight, found two/);
    $params->setattr(grad_req => 'null');
    fails_with(sub { $params->get('weight')->grad }, qr/'null'/);
};

subtest 'names' => sub {
    is_deeply(names_of(nn->Dense(1)), [qw(dense0_weight dense0_bias)]);
    my $net = Net->new(5, prefix => 'model_');
    is_deeply(names_of($net, '.*weight'), [qw(model_dense0_weight model_dense1_weight)]);
    is_deeply(names_of(nn->Conv2D(1, 1, use_bias => 0)), ['conv0_weight']);
    is($net->name, 'model');
    is("$net",
        "Net(units=5\n  (hidden): Dense(activation=relu, units=5)\n  (output): Dense(units=1)\n)");
    my $symbol = nn->Dense(128, 'tanh', flatten => 0, prefix => 'test_')->(mx->sym->var('data'));
    is_deeply($symbol->list_arguments,                       [qw(data test_weight test_bias)]);
    is_deeply($symbol->list_outputs,                         ['test_tanh_fwd_output']);
    is_deeply(($symbol->infer_shape(data => [2, 3, 10]))[1], [[2, 3, 128]]);
    fails_with(sub { $net->hybridise; 1 }, qr/locate object method "hybridise"/);
    fails_with(sub { $net->hidden([2]) },  qr/not allowed/);
};

subtest 'every layer takes its arguments by position' => sub {
    my @cases = (
        [[2, 3, 8], [2, 4, 4], Conv1D => 4, 2, 2],
        [[2, 3, 8, 8], [2, 4, 4, 4], Conv2D => 4, 4, 2, 1, use_bias => 0],
        [[1, 2, 4, 4, 4], [1, 3, 3, 2, 1], Conv3D => 3, [2, 3, 4]],
        [[2, 3, 4], [2, 1, 10], Conv1DTranspose => 1, 3, 2, 0, 1],
        [[2, 3, 1, 1], [2, 5, 4, 4], Conv2DTranspose => 5, 4, 1, 0],
        [[2, 3, 5], [2, 3, 3], MaxPool1D => 2, undef, 0, 'NCW', 1],
        [[2, 3, 8, 8], [2, 3, 3, 3], MaxPool2D => 3, 2],
        [[1, 1, 3, 3, 3], [1, 1, 2, 2, 2], MaxPool3D => 2, 2, 0, 1],
        [[2, 3, 5, 5], [2, 3, 3, 3], AvgPool2D => 2, 2, 0, 1],
        [[2, 3, 8, 8], [2, 3, 1, 1], 'GlobalAvgPool2D'],
        [[2, 3, 4, 4], [2, 3, 8, 8], ReflectionPad2D => 2],
        [[2, 3, 4], [2, 12], 'Flatten'],
        [[2, 3], [2, 3, 5], Embedding => 4, 5],
        [[2, 3, 4], [2, 3, 7], Dense => 7, undef, 1, 0],
        map { [[2, 4, 3], [2, 4, 3], split] } 'BatchNorm 1 0.5',
        'GroupNorm 2',
        'Dropout 0.5',
        'Activation tanh',
        'LeakyReLU 0.2',
        'Lambda relu',
        'HybridLambda tanh',
        qw(InstanceNorm LayerNorm PReLU ELU SELU GELU Swish Identity),
    );
    for my $case (@cases) {
        my ($input, $output, $name, @arguments) = @{$case};
        my ($layer, $x) = (nn->$name(@arguments), mx->nd->random->uniform(shape => $input));
        $layer->initialize;
        my $eager = $layer->($x);
        is_deeply($eager->shape, $output, $name);
        $layer->hybridize;
        close_to($layer->($x), $eager, "$name compiled");
    }
    fails_with(sub { nn->Dense(0) },            qr/units/);
    fails_with(sub { nn->Dense(1, 'relo') },    qr/relo/);
    fails_with(sub { nn->Dense(1)->(row()) },   qr/initialize/);
    fails_with(sub { nn->Flatten->([[1, 2]]) }, qr/expected an NDArray/);
};

subtest 'forward gives its array in scalar context' => sub {
    my $compiled = nn->HybridSequential->add(nn->Flatten);
    $compiled->hybridize;
    holds(scalar $_->forward(row), [[1, 2]])
        for nn->Flatten, nn->Sequential->add(nn->Flatten), $compiled;
    isa_ok(scalar nn->Flatten->forward(mx->sym->var('x')), 'AI::Moxie::Symbol');
};

subtest 'containers' => sub {
    my $branches = gluon->contrib->nn->HybridConcurrent(axis => 1);
    $branches->add(nn->Identity, nn->HybridLambda(sub { my ($F, $x) = @_; $F->negative($x) }));
    my $net = nn->Sequential;
    $net->add($branches, nn->Lambda(sub { $_[0] * $_[0]->shape->[1] }));
    holds($net->(row()), [[4, 8, -4, -8]]);
    $net->hybridize;
    holds($net->(row()), [[4, 8, -4, -8]]);
    ok($net->[0] == $branches && $net->len == 2);
    holds($net->slice([1, 1])->(row()), [[2, 4]]);
    fails_with(sub { $branches->add($net) }, qr/within itself/);

    my @seen;
    my $hook = $net->register_forward_hook(sub { push @seen, $_[2][0]->size });
    $net->register_forward_pre_hook(sub { push @seen, $_[1][0]->size });
    $net->(row());
    $hook->detach;
    $net->(row());
    is_deeply(\@seen, [2, 4, 2]);
};

subtest 'a compiled subclass runs its code once, until it changes' => sub {
    my $net = Net->new;
    $net->initialize(mx->init->One);
    $net->hybridize;
    holds($net->(row()), [[27]]) for 1, 2;
    is($net->{passes}, 1);
    $net->output(nn->Dense(2, weight_initializer => Sevens->new, bias_initializer => Sevens->new));
    $net->initialize;
    holds($net->(row()), [[196, 196]]);
    $net->cast('float64');
    is($net->(row()->astype('float64'))->dtype, 'float64');
};

subtest 'own parameters, nested inputs and nested outputs' => sub {
    for my $is_compiled (0, 1) {
        my $block = Affine->new;
        $block->initialize(mx->init->One);
        $block->hybridize($is_compiled);
        holds(($block->([row(), row()], 2))[0], [[6]]);
        my ($scaled, $others) = autograd->record(sub { $block->([row(), row()], 3) });
        holds($others->[0], [[13]]);
        is($others->[1], 'text');
        $scaled->backward;
        holds($block->weight->grad, [[3, 6]]);
    }
};

subtest 'sharing' => sub {
    my $first  = Net->new(prefix => 'first_');
    my $second = Net->new(prefix => 'second_', params => $first->collect_params);
    $first->initialize(mx->init->One);
    holds($second->(row()), [[27]]);
    is_deeply(names_of($second), names_of($first));
    my $tied = nn->Dense(3, use_bias => 0);
    $tied->weight($first->hidden->weight);
    holds($tied->(row()), [[3, 3, 3]]);
    is_deeply(names_of($tied), ['first_dense0_weight']);
};

subtest 'files' => sub {
    my $net = Net->new(prefix => 'saved_');
    $net->initialize(mx->init->Uniform(1));
    my $expected = $net->(row());
    $net->save_parameters("$folder/new.params");
    $net->save_params("$folder/old.params");
    $net->export("$folder/net", epoch => 3);
    is_deeply(
        [sort keys %{mx->nd->load("$folder/new.params")}],
        [qw(hidden.bias hidden.weight output.bias output.weight)]
    );
    for my $case ([new => 'other_'], [old => 'other_'], ['net-0003' => 'saved_']) {
        my $loaded = Net->new(prefix => $case->[1]);
        $loaded->load_parameters("$folder/$case->[0].params", ctx => mx->cpu);
        close_to($loaded->(row()), $expected, $case->[0]);
    }
    fails_with(sub { Net->new(4)->load_parameters("$folder/new.params") },
        qr/hidden.*expected shape/);
    fails_with(sub { $net->load_parameters("$folder/none.params") }, qr/none[.]params/);

    my $imported =
        gluon->SymbolBlock->imports("$folder/net-symbol.json", 'data', "$folder/net-0003.params");
    is_deeply(names_of($imported), names_of($net));
    my $outer = nn->HybridSequential->add($imported);
    $outer->hybridize;
    close_to($outer->(row()), $expected);

    my $x        = mx->sym->var('x');
    my $features = $net->($x)->get_internals->slice('saved_dense0_relu_fwd_output');
    my $both = gluon->SymbolBlock([$features, $features * 2], $x, params => $net->collect_params);
    close_to($both->(row())->[1], $net->hidden->(row()) * 2);
};

subtest 'losses' => sub {
    my ($prediction, $label) = map { mx->nd->array($_) } [[0, 0], [3, 0]], [[1, -1], [1, 1]];
    my %expected =
        (L1Loss => [1, 1.5], L2Loss => [0.5, 1.25], HuberLoss => [0.5, 1], HingeLoss => [1, 0.5]);
    close_to(gluon->loss->$_->($prediction, $label), $expected{$_}, $_) for sort keys %expected;
    close_to(
        gluon->loss->L1Loss(2)->($prediction, $label, sample_weight => mx->nd->array([[1], [0]])),
        [2, 0]);
    close_to(gluon->loss->SoftmaxCELoss->($prediction, mx->nd->array([0, 1])),
        [log 2, log(1 + exp 3)]);
    my ($zeros, $ones) = (mx->nd->zeros([1, 2]), mx->nd->ones([1, 2]));
    close_to(gluon->loss->SigmoidBCELoss->($zeros, $ones, undef, $ones * 3), [3 * log 2]);

    my ($ctc, $frames) = (gluon->loss->CTCLoss, mx->nd->ones([2, 6, 4]));
    my $padded = mx->nd->array([[1, 0, -1], [2, 1, 1]]);
    close_to($ctc->($frames, mx->nd->array([[1, 0, 2], [2, 1, 1]]), undef, mx->nd->array([2, 3])),
        $ctc->($frames, $padded));
    close_to($ctc->($frames, $padded, sample_weight => mx->nd->array([2, 2])),
        $ctc->($frames, $padded) * 2);
};

subtest 'a trainer' => sub {
    my $layer = nn->Dense(1, use_bias => 0);
    $layer->initialize(mx->init->Zero);
    my $options = {learning_rate => 2, momentum => 0.5};
    my $trainer = gluon->Trainer($layer->collect_params, 'sgd', $options);
    my $step    = sub {
        autograd->record(sub { $layer->(row()) })->backward;
        $trainer->step(2);
    };
    $step->();
    holds($layer->weight->data, [[-1, -2]]);
    fails_with(sub { $trainer->step(2) }, qr/dense\d+_weight.*backward pass/);
    $trainer->step(2, ignore_stale_grad => 1);
    $trainer->save_states("$folder/trainer.states");
    $trainer = gluon->Trainer([$layer->weight], mx->opt->SGD(%{$options}));
    $trainer->load_states("$folder/trainer.states");
    $trainer->set_learning_rate($trainer->learning_rate * 2);
    $step->();
    holds($layer->weight->data, [[-3.5, -7]]);
    fails_with(sub { gluon->Trainer([1], 'sgd') }, qr/expected parameters/);
};

subtest 'utilities' => sub {
    my $rows = mx->nd->arange(stop => 5);
    is_deeply([map { $_->aspdl->unpdl } @{gluon->utils->split_data($rows, 2, even_split => 0)}],
        [[0, 1], [2, 3, 4]]);
    fails_with(sub { gluon->utils->split_data($rows, 2) }, qr/2 equal slices/);
    my $parts = gluon->utils->split_and_load([1, 2], ctx_list => [mx->cpu(0), mx->cpu(1)]);
    is_deeply([map { $_->context . q{} } @{$parts}], ['cpu(0)', 'cpu(1)']);
    my @arrays = map { mx->nd->array([$_]) } 3, 4;
    is(gluon->utils->clip_global_norm(\@arrays, $_), 5) for 10, 1;
    close_to($arrays[1], [0.8]);
};

subtest 'errors in a forward pass come back as they are, and nothing leaks' => sub {
    my $before = live_handles();
    my $error  = {};
    {
        my $net = nn->HybridSequential->add(Net->new);
        $net->initialize;
        $net->hybridize;
        autograd->record(sub { $net->(row()) })->backward;
        $net->add(nn->HybridLambda(sub { die $error }));
        is(error_of(sub { $net->(row()) }), $error);
    }
    is(live_handles(), $before);
};

done_testing;
