# The job of the README.
use v5.26;
use warnings;

use AI::Moxie   qw(mx);
use Time::HiRes qw(time);

my ($symbol, $arrays, $epochs) = @ARGV;
my $batches = mx->io->NDArrayIter(%{mx->nd->load($arrays)}, batch_size => 64, shuffle => 1);

STDOUT->autoflush;
my $start = time;
mx->mod->Module(symbol => mx->sym->load($symbol))->fit(
    $batches,
    num_epoch          => $epochs,
    initializer        => mx->init->Xavier,
    optimizer          => 'adam',
    optimizer_params   => {learning_rate => 0.001},
    epoch_end_callback => sub { say time - $start; $start = time },
);
