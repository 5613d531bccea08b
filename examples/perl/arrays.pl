# Fits a line by gradient descent, with data from PDL and the result back in it.
use v5.26;
use warnings;

use AI::Moxie qw(mx);
use PDL;

my $points = zeros(21)->xlinvals(-1, 1);
my ($x, $y) = map { mx->nd->array($_) } $points, 3 * $points + 2;

my $line = mx->nd->zeros([2]);
$line->attach_grad;
for (1 .. 200) {
    my $loss = mx->autograd->record(sub { (($line->at(0) * $x + $line->at(1) - $y)**2)->mean });
    $loss->backward;
    $line -= 0.2 * $line->grad;
}
printf "y = %.3f x + %.3f\n", $line->aspdl->list;
