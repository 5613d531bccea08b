# Prints the likeliest classes of a photo. Their names are the lines of synset.txt, beside the model.
use v5.26;
use warnings;

use AI::Moxie      qw(mx);
use File::Basename qw(dirname);
use List::Util     qw(min);

my ($prefix, $epoch, $photo, $side) = @ARGV;
die "usage: perl classify.pl MODEL_PREFIX EPOCH PHOTO SIDE\n" if @ARGV != 4;

my $synset = dirname($prefix) . '/synset.txt';
open my $file, '<', $synset or die "cannot read $synset: $!\n";
chomp(my @classes = <$file>);
close $file;

my $model = AI::Moxie::Module->load($prefix, $epoch);
$model->bind(data_shapes => [['data', [1, 3, $side, $side]]], for_training => 0);

my ($square) = mx->image->center_crop(mx->image->resize_short(mx->image->imread($photo), $side),
    [$side, $side]);
my $batch  = $square->astype('float32')->transpose([2, 0, 1])->expand_dims(0);
my $scores = $model->predict($batch)->reshape([-1]);

for my $class ($scores->topk(k => min(5, $scores->size))->aspdl->list) {
    printf "%.4f %s\n", $scores->at($class)->asscalar, $classes[$class];
}
