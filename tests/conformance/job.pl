# The job of job.c.
use v5.26;
use warnings;

use AI::Moxie            qw(mx);
use AI::Moxie::AutoGrad  qw(autograd);
use AI::Moxie::Gluon     qw(gluon);
use AI::Moxie::Gluon::NN qw(nn);

my ($task, $name, @prefixes) = @ARGV;
my ($data, $labels) = @{mx->nd->load('data.params')}{qw(data label)};
my $epochs = 2;

sub train_module {
    mx->random->seed(7);
    my $batches =
        mx->io->NDArrayIter(data => $data, label => $labels, batch_size => 32, shuffle => 1);
    my $model = mx->mod->Module(symbol => mx->sym->load('net-symbol.json'));
    $model->fit(
        $batches,
        num_epoch        => $epochs,
        initializer      => mx->init->Xavier,
        optimizer_params => {learning_rate => 0.0625, momentum => 0.875}
    );
    return $model->save_checkpoint("$name-module", $epochs);
}

sub train_layers {
    mx->random->seed(7);
    my $net = nn->HybridSequential;
    $net->add(nn->Conv2D(4, 3, activation => 'relu'), nn->MaxPool2D(2), nn->Flatten, nn->Dense(10));
    $net->initialize(mx->init->Xavier);
    my $loss    = gluon->loss->SoftmaxCrossEntropyLoss;
    my $trainer = gluon->Trainer($net->collect_params, 'adam', {learning_rate => 0.015625});
    for my $first ((0, 25, 50, 75) x $epochs) {
        my ($images, $classes) = map { $_->slice([$first, $first + 24]) } $data, $labels;
        autograd->record(sub { $loss->($net->($images), $classes) })->backward;
        $trainer->step(25);
    }
    return $net->export("$name-layers", epoch => $epochs);
}

sub predict {
    my ($prefix) = @_;
    my $model = AI::Moxie::Module->load($prefix, $epochs);
    $model->bind(data_shapes => [['data', $data->shape]], for_training => 0);
    return $model->predict($data);
}

if ($task eq 'train') {
    train_module();
    train_layers();
}
else {
    mx->nd->save("$name-outputs.params", {map { $_ => predict($_) } @prefixes});
}
