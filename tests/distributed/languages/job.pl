# The job that job.cc describes.
use v5.26;
use warnings;

use AI::Moxie            qw(mx);
use AI::Moxie::AutoGrad  qw(autograd);
use AI::Moxie::Gluon     qw(gluon);
use AI::Moxie::Gluon::NN qw(nn);

my $store = mx->kv->create('dist_sync');
my $rank  = $store->rank;
my ($data, $labels) = @{mx->nd->load('data.params')}{qw(data label)};
$store->set_gradient_compression({type => 'bf16'});

mx->random->seed(7);
my $model = mx->mod->Module(symbol => mx->sym->load('net-symbol.json'));
$model->fit(
    $store->shard(mx->io->NDArrayIter(data => $data, label => $labels, batch_size => 8)),
    num_epoch        => 2,
    kvstore          => $store,
    initializer      => mx->init->Xavier,
    optimizer_params => {learning_rate => 0.0625, momentum => 0.875}
);
$model->save_checkpoint("module$rank", 0);

my $net = nn->Dense(3);
$net->initialize(mx->init->Xavier);
my $trainer = gluon->Trainer($net->collect_params, 'sgd', {}, kvstore => $store);
autograd->record(sub { $net->($data->slice([0, $rank])) })->backward;
$trainer->step(3);
$net->export("layers$rank", epoch => 0);

my ($shards, $value) = (mx->kv->create('dist_async'), mx->nd->ones([1]));
$shards->init(0, $value);
$shards->set_optimizer(mx->optimizer->SGD(learning_rate => 0.25));
$shards->push(0, $value);
$shards->barrier;
$shards->pull(0, out => $value);
say 'value ', $value->asscalar;
