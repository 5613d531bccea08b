# Learns to multiply two numbers, from examples in a PDL.
use v5.26;
use warnings;

use AI::Moxie qw(mx);
use PDL;

my @operands = @ARGV ? @ARGV : (6, 7);

mx->random->seed(0);
my $pairs    = mx->random->uniform(1, 2, [2048, 2])->aspdl;
my $examples = mx->io->NDArrayIter(data => $pairs, label => $pairs->prodover, batch_size => 64);

# A product is a sum of logarithms, which one neuron can learn.
my $sum   = mx->sym->Variable('data')->log->FullyConnected(name => 'sum', num_hidden => 1);
my $model = mx->mod->Module(symbol => $sum->exp->LinearRegressionOutput(name => 'product'));
$model->fit(
    $examples,
    num_epoch        => 30,
    eval_metric      => 'mse',
    optimizer_params => {learning_rate => 0.05, momentum => 0.9},
);

printf "%s * %s = %.2f\n", @operands, $model->predict(pdl([\@operands]))->asscalar;
