# Trains LeNet on the four .gz files of Fashion-MNIST, which scripts/fetch-fashion-mnist gets.
use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie qw(mx);

my ($folder, $prefix, $epochs) = @ARGV;
die "usage: perl train_lenet.pl DATA_FOLDER OUTPUT_PREFIX EPOCHS\n" if @ARGV != 3;

sub block ($input, $name, $filters) {
    return $input->Convolution(name => $name, kernel => [5, 5], num_filter => $filters)
        ->relu->Pooling(pool_type => 'max', kernel => [2, 2], stride => [2, 2]);
}

sub images ($stem, $shuffle) {
    return mx->io->MNISTIter(
        image             => "$folder/$stem-images-idx3-ubyte.gz",
        label             => "$folder/$stem-labels-idx1-ubyte.gz",
        batch_size        => 64,
        shuffle           => $shuffle,
        last_batch_handle => 'pad',
    );
}

my $features = block(block(mx->sym->Variable('data'), 'conv1', 20), 'conv2', 50);
my $hidden   = $features->FullyConnected(name => 'fc1', num_hidden => 500)->relu;
my $lenet =
    $hidden->FullyConnected(name => 'fc2', num_hidden => 10)->SoftmaxOutput(name => 'softmax');

mx->random->seed(0);
my $model = mx->mod->Module(symbol => $lenet);
my $adam  = mx->opt->Adam(learning_rate => 0.002, rescale_grad => 1 / 64);
$model->fit(
    images('train', 1),
    num_epoch          => $epochs,
    initializer        => mx->init->Xavier,
    optimizer          => $adam,
    epoch_end_callback => [
        mx->callback->module_checkpoint($model, $prefix),
        sub (@) { $adam->set_learning_rate($adam->learning_rate * 0.65) },
    ],
);
printf "test accuracy %.4f\n", $model->score(images('t10k', 0), 'acc')->{accuracy};
