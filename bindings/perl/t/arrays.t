use v5.26;
use warnings;
use lib 't/lib';

use AI::Moxie           qw(mx);
use AI::Moxie::AutoGrad qw(autograd);
use AI::Moxie::Base;
use AI::Moxie::NDArray   qw(nd);
use AI::Moxie::TestUtils qw(almost_equal same same_array);
use Checks;
use File::Temp qw(tempdir);
use Storable   qw(dclone freeze thaw);

my $folder = tempdir(CLEANUP => 1);
sub matrix { return nd->array([[1, 2, 3], [4, 5, 6]]) }

subtest 'every dtype survives PDL' => sub {
    my %cases = (
        float32  => ['float',    5, 9, -0.15625, 2**127],
        float64  => ['double',   5, 9, 1 / 3,    1e300],
        float16  => ['float',    5, 9, 65504,    2**-24],
        bfloat16 => ['float',    5, 9, 2**100],
        uint8    => ['byte',     5, 9, 0,                255],
        int8     => ['sbyte',    5, 9, -128,             127],
        int32    => ['long',     5, 9, -2147483648,      2147483647],
        int64    => ['longlong', 5, 9, 9007199254740993, 9223372036854775807, -9223372036854775807],
        bool     => ['byte',     1, 0],
    );
    for my $dtype (sort keys %cases) {
        my ($type, @values) = @{$cases{$dtype}};
        my $pdl = nd->array(\@values, dtype => $dtype)->aspdl;
        is($pdl->type . q{}, $type, "$dtype is $type") if PDL->can($type);
        my $again = nd->array($pdl, dtype => $dtype);
        is($again->dtype, $dtype);
        ok($again->at($_)->asscalar == $values[$_], "$dtype $values[$_]") for keys @values;
    }
    is(nd->array([9007199254740993], dtype => 'int64')->asscalar, '9007199254740993');
};

subtest 'axes' => sub {
    is_deeply([matrix->aspdl->dims],                 [3, 2]);
    is_deeply(nd->array(PDL->zeros(4, 3, 2))->shape, [2, 3, 4]);
    is_deeply(nd->array(pdl(7))->shape,              [1]);
    is(nd->array(pdl(1, 2))->dtype, 'float32');
    holds(nd->array(PDL->sequence(3, 2)->xchg(0, 1)), [[0, 3], [1, 4], [2, 5]], 'a view of a PDL');
    holds(nd->array([pdl(1, 2), pdl(3, 4)]), [[1, 2], [3, 4]]);
    is_deeply([matrix->asmpdl->dims], [2, 3]);
    is(matrix->asmpdl->at(1, 0), 4);
    holds(nd->array(PDL::Matrix->pdl([[1, 2, 3], [4, 5, 6]])), [[1, 2, 3], [4, 5, 6]]);
    is_deeply(nd->array([])->shape, [0]);
    is(matrix() . q{}, '<AI::Moxie::NDArray 2x3 @cpu(0)>');
};

subtest 'bad input' => sub {
    fails_with(sub { nd->array([[1, 2], [3]]) },                   'rows of one shape');
    fails_with(sub { nd->array([1, undef]) },                      'found undef');
    fails_with(sub { nd->array([1, 'two']) },                      'found two');
    fails_with(sub { nd->array([256], dtype => 'uint8') },         'fit uint8, found 256');
    fails_with(sub { nd->array(pdl(1, -1), dtype => 'uint8') },    'fit uint8, found -1');
    fails_with(sub { nd->array(pdl(1, 'nan'), dtype => 'int32') }, 'fit int32');
    fails_with(sub { nd->array(pdl(1, 2)->setbadat(0)) },          'bad values');
    fails_with(sub { nd->array([1], dtype => 'real') },            'dtype: expected one of');
    fails_with(sub { nd->array([1], type => 'int32') },            'type');
    fails_with(sub { nd->zeros([2], ctx => mx->gpu) },             '(?i)gpu');
    fails_with(sub { matrix() + nd->ones([4]) },                   'broadcast_add');
    fails_with(sub { matrix() + 'x' },                             'scalar');
    fails_with(sub { matrix() + mx->sym->var('x') },               'expected an NDArray');
    fails_with(sub { matrix->sum(axes => 1) },                     'axes');
    fails_with(sub { matrix->asscalar },                           'one element');
    fails_with(sub { matrix->reshape([2.5, 2]) },                  'whole number');
    fails_with(sub { nd->load("$folder/absent") },                 'absent');
    fails_with(sub { nd->save("a\0b", [matrix]) },                 'NUL');
    fails_with(sub { bless({}, 'AI::Moxie::NDArray')->shape },     'expected an object');
};

subtest 'a list that contains itself' => sub {
    my $loop = [];
    push @{$loop}, $loop;
    fails_with(sub { mx->nd->array($loop) },                  'nested');
    fails_with(sub { mx->nd->ones([1])->sum(axis => $loop) }, 'contain itself');
};

subtest 'filling with a large whole number' => sub {
    my $array = mx->nd->zeros([2], dtype => 'int64');
    $array .= 9_007_199_254_740_993;
    is($array->aspdl->at(1), '9007199254740993');
};

subtest 'creation' => sub {
    holds(nd->zeros([1, 2]),                                   [[0, 0]]);
    holds(nd->ones(2),                                         [1,   1]);
    holds(nd->full([2], 1.5),                                  [1.5, 1.5]);
    holds(nd->arange(stop => 3, repeat => 2),                  [0, 0, 1, 1, 2, 2]);
    holds(nd->arange(start => 1, stop => 6, step => 2),        [1, 3, 5]);
    holds(nd->concatenate([matrix, matrix], axis => 1)->at(0), [1, 2, 3, 1, 2, 3]);
    is(nd->empty([2], dtype => 'int32')->dtype, 'int32');
    is(nd->full([1], 0.1 + 0.2, dtype => 'float64')->asscalar - (0.1 + 0.2), 0,
        'all digits arrive');
    ok(nd->ones([1], ctx => mx->cpu(1))->context == mx->cpu(1));
    ok(matrix->as_in_context(mx->cpu(2))->context eq 'cpu(2)');
    is(AI::Moxie::Context->cpu(1) . mx->Context('gpu', 2) . AI::Moxie::Context->current_ctx,
        'cpu(1)gpu(2)cpu(0)');
    local $mx::Context = mx->cpu(3);
    is(nd->ones([1])->context->device_id, 3);
    is(matrix->context->device_id,        3);
};

subtest 'operators' => sub {
    holds(nd->sum(matrix, axis => 1),                 [6, 15]);
    holds(nd->sum(matrix, {axis => 0}),               [5, 7, 9]);
    holds(nd->sum(data => matrix, axis => 1),         [6, 15]);
    holds(matrix->clip(2, 4),                         [[2, 2, 3], [4, 4, 4]]);
    holds(nd->dot(matrix, matrix->T),                 [[14, 32], [32, 77]]);
    holds(nd->Activation(-matrix(), 'relu')->max,     [0]);
    holds(nd->concat(matrix, matrix, dim => 0)->mean, [3.5]);
    holds(nd->add_n([matrix, matrix])->at(0),         [2, 4, 6]);
    holds(nd->FullyConnected(matrix, weight => nd->ones([1, 3]), no_bias => 1, num_hidden => 1),
        [[6], [15]]);
    holds(
        nd->FullyConnected(
            matrix, nd->ones([1, 3]), undef,
            no_bias    => !0,
            flatten    => !1,
            num_hidden => 1
        ),
        [[6], [15]]
    );
    holds(matrix->split(num_outputs => 3, axis => 1)->[2],            [[3], [6]]);
    holds(matrix->slice(begin => [undef, 1], end => [1, undef]),      [[2,  3]]);
    holds(nd->linalg->gemm2(matrix, matrix, transpose_b => 1),        [[14, 32], [32, 77]]);
    holds(mx->contrib->nd->quadratic(nd->array([2]), a => 1, c => 1), [5]);
    holds(nd->maximum(3, matrix)->at(0),                              [3, 3, 3]);
    is_deeply(nd->zeros([2, 3, 4])->moveaxis(0, 2)->shape, [3, 4, 2]);
    holds(matrix->slice_axis(axis => 1, begin => 2, end => undef), [[3], [6]]);
    fails_with(sub { matrix->dot(lhs => matrix->T) }, 'lhs is given twice');
    my $out = nd->zeros([2]);
    nd->sum(matrix, axis => 1, out => $out);
    holds($out, [6, 15]);
    my $method = 'AI::Moxie::NDArray::square';
    holds(matrix->$method->at(0), [1, 4, 9], 'a method by its full name');
};

subtest 'overloads' => sub {
    my $x = nd->array([1, 2, 4]);
    holds($x + $x * 2 - 1,    [2, 5,  11]);
    holds(8 / $x,             [8, 4,  2]);
    holds(1 - $x,             [0, -1, -3]);
    holds(2**$x % 3,          [2, 1,  1]);
    holds(2 < $x,             [0, 0,  1]);
    holds($x == 2,            [0, 1,  0]);
    holds($x >= pdl(2, 2, 2), [0, 1,  1]);
    holds(abs -$x,            [1, 2,  4]);
    close_to(exp log sqrt $x**2, [1, 2, 4]);
    ok($x->sum > 6 && !($x->sum > 7) && nd->zeros([1]), 'truth');
    my $alias = $x;
    $x *= 2;
    $x -= nd->ones([1]);
    holds($alias, [1, 3, 7], 'in place');
    $x .= 5;
    holds($alias, [5, 5, 5]);
    $x .= pdl(1, 2, 3);
    holds($alias, [1, 2, 3]);
    is(sprintf('%.1f', $x->sum), '6.0');
    holds($_, [1, 1]) for @{nd->ones([2, 2])};
};

subtest 'slices' => sub {
    my $x = matrix;
    holds($x->slice([0, 1]),           [[1, 2, 3], [4, 5, 6]], 'include the end');
    holds($x->slice(-1),               [[4, 5, 6]]);
    holds($x->slice('X', [1, 2]),      [[2, 3], [5, 6]]);
    holds($x->slice([[0, 1], [2, 0]]), [3, 4]);
    is($x->at(1, 2)->asscalar,     6);
    is($x->at(1)->at(0)->asscalar, 4);
    $x->slice(0) .= 0;
    $x->slice('X', 1) .= nd->array([[7], [8]]);
    $x->slice(1,   [1, 2])        += 10;
    $x->slice('X', [0, 1])->at(0) -= 1;
    $x->at(1)->at(0) .= 9;
    holds($x, [[-1, 6, 0], [9, 18, 16]]);
    ok(same_array($x->reshape([-1])->reshape([2, 3]), $x));
    ok(!same_array($x->copy,                          $x));
    fails_with(sub { $x->slice(2) },       'from -2 to 1, found 2');
    fails_with(sub { $x->slice([1, 0]) },  'first, last');
    fails_with(sub { $x->slice(0, 0, 0) }, 'each axis');
};

subtest 'files and Storable' => sub {
    nd->save("$folder/named", {a => matrix, b => nd->ones([1], dtype => 'int8')});
    is(nd->load("$folder/named")->{b}->dtype, 'int8');
    nd->save("$folder/list", [nd->ones([1]), matrix]);
    ok(same(nd->load("$folder/list")->[1], matrix));
    holds(thaw(freeze([matrix]))->[0] + 1, [[2, 3, 4], [5, 6, 7]]);
    ok(!same_array(dclone($_), $_)) for matrix;
};

subtest 'random' => sub {
    my @draws = map { mx->random->seed(3); mx->random->uniform(-1, 1, [5]) } 1, 2;
    ok(same(@draws));
    cmp_ok(abs(nd->random->normal(5, 0.1, shape => [1000])->mean->asscalar - 5), '<', 0.02);
    cmp_ok(abs(nd->random->exponential(4, [4000])->mean->asscalar - 4),          '<', 0.3);
    is_deeply(nd->random->normal(nd->array([0, 9]), nd->ones([2]), shape => [3])->shape, [2, 3]);
    is_deeply(nd->random->randn(2, 3, scale => 2)->shape,                                [2, 3]);
    mx->random->uniform(1, 2, {out => my $out = nd->zeros([4])});
    cmp_ok($out->min->asscalar, '>=', 1);
};

subtest 'autograd' => sub {
    my $x = nd->array([1, 2, 3]);
    $x->attach_grad;
    my $y = autograd->record(sub {
        $x * $x->slice([0, 2]) + autograd->pause(sub { $x * 5 });
    });
    $y->backward(nd->array([1, 1, 10]));
    holds($x->grad, [2, 4, 60]);
    autograd->record(sub { autograd->grad($x**3, $x, create_graph => 1) })->backward;
    holds($x->grad, [6, 12, 18], 'second order');
    $x->attach_grad(grad_req => 'add');
    autograd->record(sub { $x * 2 })->backward for 1, 2;
    holds($x->grad, [4, 4, 4]);
    $x->grad .= 0;
    holds($x->grad, [0, 0, 0]);
    is(
        error_of(sub {
            autograd->record(sub { die "mine\n" });
        }),
        "mine\n"
    );
    ok(!autograd->is_recording && !autograd->is_training, 'the modes are restored');
    ok(autograd->train_mode(sub { autograd->is_training }));
};

subtest 'helpers' => sub {
    AI::Moxie::Base->import(qw(pceil pones pzeros));
    is_deeply(pceil(pzeros(2, 1) + pones(2, 1) / 2)->unpdl, [[1, 1]]);
    is_deeply([zip([1, 2], [3, 4])],                        [[1, 3], [2, 4]]);
    my @seen;
    enumerate(sub { push @seen, "@_" }, [qw(a b)]);
    is_deeply(\@seen, ['0 a', '1 b']);
    ok(almost_equal(pdl(1, 2), pdl(1, 2.000001)) && !almost_equal(pdl(1, 2), pdl(1, 2.1)));
    is_deeply(pdl_shuffle(pdl([1, 2], [3, 4]), [1, 0])->unpdl, [[3, 4], [1, 2]]);
};

done_testing;
