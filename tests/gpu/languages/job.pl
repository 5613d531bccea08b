# The job that job.cc describes.
use v5.26;
use warnings;

use AI::Moxie            qw(mx);
use AI::Moxie::AutoGrad  qw(autograd);
use AI::Moxie::Gluon     qw(gluon);
use AI::Moxie::Gluon::NN qw(nn);

my $context = $ENV{DEVICE} eq 'gpu' ? mx->gpu : mx->cpu;
my ($data, $labels) = @{mx->nd->load('data.params')}{qw(data label)};

my $model = mx->mod->Module(symbol => mx->sym->load('net-symbol.json'), context => $context);
$model->fit(
    mx->io->NDArrayIter(data => $data, label => $labels, batch_size => 8),
    num_epoch   => 1,
    initializer => mx->init->Zero
);
$model->save_checkpoint('module', 0);

my $net = nn->Dense(3);
$net->initialize(mx->init->Zero, ctx => $context);
my $trainer = gluon->Trainer($net->collect_params, 'sgd', {});
my $rows    = $data->as_in_context($context);
autograd->record(sub { $net->($rows) })->backward;
$trainer->step(3);
$net->export('layers', epoch => 0);
