#!/usr/bin/env perl
# Usage: gluon_mnist.pl FOLDER [EPOCHS]
# Trains LeNet with Gluon on the four files of MNIST or Fashion-MNIST, and leaves lenet.params and
# an export in the working folder.
use v5.26;
use warnings;

use AI::Moxie            qw(mx);
use AI::Moxie::AutoGrad  qw(autograd);
use AI::Moxie::Gluon     qw(gluon);
use AI::Moxie::Gluon::NN qw(nn);

my ($folder, $epochs) = @ARGV;
die "usage: $0 FOLDER [EPOCHS]\n" if !defined $folder;
mx->random->seed(1);

# Changing whole arrays is faster than a transform of each image.
sub loader {
    my ($is_train) = @_;
    my $set        = gluon->data->vision->MNIST($folder, train => $is_train);
    my $images     = gluon->data->vision->transforms->ToTensor->($set->data);
    return gluon->data->DataLoader(
        gluon->data->ArrayDataset($images, $set->label),
        batch_size => 64,
        shuffle    => $is_train
    );
}
my ($train, $test) = (loader(1), loader(0));

my $net = nn->HybridSequential;
$net->name_scope(sub {
    $net->add(nn->Conv2D($_, 5, activation => 'relu'), nn->MaxPool2D(2)) for 20, 50;
    $net->add(nn->Dense(500, activation => 'relu'), nn->Dense(10));
});
$net->initialize(mx->init->Xavier);
$net->hybridize;

my $loss    = gluon->loss->SoftmaxCrossEntropyLoss;
my $trainer = gluon->Trainer($net->collect_params, 'adam', {learning_rate => 0.001});

for my $epoch (1 .. $epochs // 5) {
    while (defined(my $batch = <$train>)) {
        my ($images, $labels) = @{$batch};
        autograd->record(sub { $loss->($net->($images), $labels) })->backward;
        $trainer->step($images->len);
    }
    my $accuracy = mx->metric->Accuracy;
    while (defined(my $batch = <$test>)) {
        my ($images, $labels) = @{$batch};
        $accuracy->update([$labels], [$net->($images)]);
    }
    printf "epoch %d: test %s %.4f\n", $epoch, $accuracy->get;
}

$net->save_parameters('lenet.params');
$net->export('lenet');
