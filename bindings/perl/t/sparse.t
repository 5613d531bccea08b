use v5.26;
use warnings;
use experimental 'signatures';
use lib 't/lib';

use AI::Moxie qw(mx);
use Checks;
use File::Temp qw(tempdir);
use PDL::Lite;

my $sparse = mx->nd->sparse;

subtest 'arrays come from their parts, and give them back' => sub {
    my $x = $sparse->csr_matrix([[5, 7], [2, 0], [0, 1, 2]], shape => [2, 3]);
    is($_->stype, 'csr') for $x * 2, $x->copy, $sparse->csr_matrix([[1, 0]]);
    holds($x, [[0, 0, 5], [7, 0, 0]]);
    holds(mx->nd->dot($x, mx->nd->array([1, 2, 3])), [15, 7]);
    is_deeply([map { $x->$_->aspdl->unpdl } qw(data indices indptr)], [[5, 7], [2, 0], [0, 1, 2]]);
    holds($x->tostype('row_sparse')->retain([1])->data, [[7, 0, 0]]);
    holds(mx->nd->zeros([1, 2], stype => $_), [[0, 0]]) for qw(csr row_sparse);
    fails_with(sub { $sparse->row_sparse_array([[1], [3]], shape => [3]) }, 'found 3');
    fails_with(sub { mx->nd->ones([1])->indices }, 'expected a sparse array');
};

subtest 'PDL::CCS' => sub {
    plan skip_all => 'PDL::CCS is not installed' if !eval { require PDL::CCS::Nd };
    my $dense = PDL->pdl([[0, 0, 5], [0, 0, 0], [7, 8, 0], [0, 0, 0]]);
    my $x     = mx->nd->array($dense->toccs);
    is($x->stype, 'csr');
    holds($x, $dense->unpdl);
    is_deeply($x->aspdlccs->decode->unpdl, $dense->unpdl);
    holds(mx->nd->array(PDL->zeroes(2, 1)->toccs), [[0, 0]]);
    fails_with(sub { mx->nd->array($dense->toccs(5)) }, 'expected 0 as the missing value');
};

subtest 'gradients and stores have only some rows' => sub {
    my $weight = mx->nd->ones([3, 1]);
    $weight->attach_grad(stype => 'row_sparse');
    mx->autograd->record(sub { mx->nd->dot($sparse->csr_matrix([[0, 4, 0]]), $weight) })->backward;
    holds($weight->grad->indices, [1]);
    my $store = mx->kv->create;
    $store->init(1, mx->nd->array([[1], [2], [3]]));
    my $pulled = $sparse->zeros('row_sparse', [3, 1]);
    $store->row_sparse_pull(1, out => $pulled, row_ids => mx->nd->array([2]));
    holds($pulled, [[0], [0], [3]]);
    is(mx->sym->var('x', stype => 'csr')->attr('__storage_type__'), 2);
};

subtest 'the profiler names operators' => sub {
    my $trace = tempdir(CLEANUP => 1) . '/trace.json';
    like(mx->profiler->profile($trace, sub { mx->nd->ones([2])->tanh }), qr/tanh/);
    ok(-s $trace);
    is(
        error_of(sub {
            mx->profiler->profile($trace, sub { die "mine\n" });
        }),
        "mine\n"
    );
};

done_testing;
