use v5.26;
use warnings;
use lib 't/lib';

use AI::Moxie            qw(mx);
use AI::Moxie::TestUtils qw(conv mlp2);
use Checks;
use File::Temp qw(tempdir);
use Storable   qw(dclone);

my $folder = tempdir(CLEANUP => 1);
my ($x, $y) = map { mx->sym->Variable($_) } qw(x y);

subtest 'names and parts' => sub {
    my $net = mx->symbol->FullyConnected(data => $x, num_hidden => 2);
    is_deeply($net->list_arguments, [qw(x fullyconnected0_weight fullyconnected0_bias)]);
    is_deeply($net->list_outputs,   ['fullyconnected0_output']);
    is_deeply(mx->sym->FullyConnected($x, bias => $y, num_hidden => 2, name => 'f')->list_arguments,
        [qw(x f_weight y)]);
    is_deeply(mx->sym->Concat(data => [$x, $y], dim  => 0)->list_arguments,  [qw(x y)]);
    is_deeply(mx->sym->Concat(arg0 => $x,       arg1 => $y)->list_arguments, [qw(x y)]);
    is_deeply(conv->list_auxiliary_states,
        [map { ("bn${_}_moving_mean", "bn${_}_moving_var") } 1, 2]);
    is(mlp2->get_internals->slice('fc1_output')->name,        'fc1');
    is(scalar @{mx->sym->SliceChannel($x, num_outputs => 3)}, 3);
    is(mx->sym->Group([$x, $y])->slice(1)->name,              'y');
    is(mx->sym->Group([$x, $y])->name,                        undef);
    is($x->get_children,                                      undef);
    is_deeply($net->(x => $y * 2, name => 'again')->list_arguments->[0], 'y');
    local $mx::NameManager = mx->Prefix('my_');
    is($x->relu->name, 'my_relu0');
    fails_with(sub { mlp2->slice('absent') },               'one output named absent');
    fails_with(sub { $x->FullyConnected(hidden => 1) },     'hidden');
    fails_with(sub { $x + mx->nd->ones([1]) },              'expected a Symbol');
    fails_with(sub { mx->sym->Variable('x', shap => [1]) }, 'unknown argument shap');
};

subtest 'attributes' => sub {
    my $inner = do {
        local $mx::AttrScope = mx->AttrScope(group => '4', mood => 'calm');
        mx->sym->var(
            'w',
            attr    => {mood => 'glad'},
            lr_mult => 2,
            shape   => [2, 3],
            init    => mx->init->One
        );
    };
    is_deeply([map { $inner->attr($_) } qw(group mood lr_mult __shape__ __init__ absent)],
        [4, 'glad', 2, '(2, 3)', '["one",{}]', undef]);
    is(mx->sym->var('v')->attr('group'), undef);
    is(
        $inner->FullyConnected(num_hidden => 7, name => 'f', attr => {__k__ => 'v'})
            ->attr_dict->{f}{__k__},
        'v'
    );
};

subtest 'inference and files' => sub {
    my ($arguments, $outputs, $states) = mlp2->infer_shape(data => [5, 4]);
    is_deeply([$arguments->[1], $outputs, $states], [[1000, 4], [[5, 10]], []]);
    is_deeply([mlp2->infer_shape],                        [undef, undef, undef]);
    is_deeply((mlp2->infer_shape_partial)[0][0],          []);
    is_deeply((($x + $y)->infer_shape([2, 3]))[0],        [[2, 3], [2, 3]]);
    is_deeply((($x + $y)->infer_type(x => 'float64'))[1], ['float64']);
    fails_with(sub { ($x + $y)->infer_shape(x => [1], y => [2]) }, 'shape');
    my $net = mlp2;
    $net->save("$folder/net.json");
    is($_->tojson, $net->tojson)
        for mx->sym->load("$folder/net.json"), mx->sym->load_json($net->tojson), dclone($net);
};

subtest 'executors' => sub {
    my %gradients = map { $_ => mx->nd->zeros([2]) } qw(x y);
    my %arrays    = (x => mx->nd->array([1, 2]), y => mx->nd->array([3, 4]));
    my $executor  = (2 - $x * $y)->bind(ctx => mx->cpu, args => \%arrays, args_grad => \%gradients);
    holds($executor->forward(1)->[0], [-1, -6]);
    $executor->backward([mx->nd->ones([2])]);
    holds($gradients{x},                                 [-3, -4]);
    holds(($x**2)->eval(args => {x => $arrays{y}})->[0], [9,  16]);
    holds(mx->nd->CachedOp($x - $y)->(@arrays{qw(x y)}), [-2, -2]);

    my $net = $x->FullyConnected(num_hidden => 1, name => 'f');
    $executor = $net->simple_bind(
        ctx      => mx->cpu,
        shapes   => {x        => [2, 2]},
        grad_req => {f_weight => 'write'}
    );
    is($executor->grad_dict->{x}, undef);
    $executor->copy_params_from({f_weight => mx->nd->array([[1, 10]])});
    $executor->arg_dict->{f_bias} .= 100;
    $executor->forward(1, x => PDL->pdl([1, 2], [3, 4]));
    holds($executor->outputs->[0], [[121], [143]]);
    $executor->backward(mx->nd->ones([2, 1]));
    holds($executor->grad_arrays->[1],                     [[4, 6]]);
    holds($executor->reshape({x => [1, 2]})->forward->[0], [[121]]);
    fails_with(sub { $executor->forward(0, z => [1]) },       'found z');
    fails_with(sub { $executor->forward(0, x => [1, 2, 3]) }, 'shape');
    fails_with(sub { $net->simple_bind },                     'do not settle');
    fails_with(sub { $net->bind(args => {x => $arrays{x}}) }, 'f_weight is missing');

    $executor->set_monitor_callback(sub { die {name => $_[0]} });
    is_deeply(error_of(sub { $executor->forward }), {name => 'f_output'});
};

subtest 'initializers' => sub {
    my $array = mx->nd->zeros([200, 100]);
    mx->random->seed(1);
    mx->init->Xavier(magnitude => 6, factor_type => 'in')->('w_weight', $array);
    cmp_ok(abs($array->max->asscalar - sqrt 0.06), '<', 1e-3);
    AI::Moxie::Uniform->new->('w_weight', $array);
    cmp_ok(abs($array->max->asscalar - 0.07), '<', 1e-3);

    my $small = mx->nd->zeros([2]);
    my $mixed = mx->init->Mixed(
        patterns     => ['^a',                  '.*'],
        initializers => [mx->init->Constant(3), mx->init->One]
    );
    my $load =
        mx->init->Load(param => {'arg:c_weight' => mx->nd->array([7, 8])}, default_init => $mixed);
    my %cases = (a_weight => [3, 3], b_weight => [1, 1], b_bias => [0, 0], c_weight => [7, 8]);

    for my $name (sort keys %cases) {
        $load->($name, $small);
        holds($small, $cases{$name}, $name);
    }
    $load->(
        mx->init->InitDesc(name => 'a_bias', attrs => {__init__ => mx->init->Constant(4)->dumps}),
        $small
    );
    holds($small, [4, 4]);
    fails_with(sub { mx->init->Normal->('odd', $small) }, 'odd');
    fails_with(sub { mx->init->create('none') },          'initializer: expected one of');
};

subtest 'optimizers' => sub {
    my $weight  = mx->nd->array([1, 2]);
    my $updater = mx->opt->get_updater(
        mx->opt->SGD(learning_rate => 0.5, momentum => 0.5, rescale_grad => 2));
    $updater->(0, mx->nd->ones([2]), $weight) for 1, 2;
    holds($weight, [-1.5, -0.5]);

    my $adam = mx->optimizer->create('adam', momentum => 0, param_idx2name => {0 => 'w_weight'});
    $adam->set_lr_mult({w_weight => 10});
    $adam->update(0, $weight, mx->nd->ones([2]), $adam->create_state(0, $weight));
    close_to($weight, [-1.51, -0.51]);
    is($adam->lr, 0.001);
    fails_with(sub { $adam->wd(1) },                        'cannot change');
    fails_with(sub { mx->opt->SGD(momentun => 1)->handle }, 'momentun');

    my $schedule = AI::Moxie::FactorScheduler->new(step => 2, factor => 0.5);
    $updater =
        mx->opt->get_updater(AI::Moxie::SGD->new(learning_rate => 1, lr_scheduler => $schedule));
    is_deeply([map { $schedule->($_) } 1 .. 5], [1, 1, 0.5, 0.5, 0.25]);
    $weight .= 0;
    $updater->('name', mx->nd->ones([2]), $weight) for 1 .. 5;
    holds($weight, [-3.25, -3.25]);
};

done_testing;
