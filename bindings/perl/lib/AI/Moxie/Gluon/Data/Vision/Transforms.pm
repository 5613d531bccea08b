package AI::Moxie::Gluon::Data::Vision::Transforms;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Gluon::NN;
use AI::Moxie::NS;
use AI::Moxie::Util qw(as_list install);
use List::Util      qw(max);

sub _pair ($size) { return ref $size ? $size : [$size, $size] }

# Ten tries at a box that fits, and then the middle.
sub _random_crop ($image, $size, $scale, $ratio, $how) {
    my ($height, $width) = @{$image->shape};
    my @ranges = ($scale // [0.08, 1], [map { log } @{$ratio // [3 / 4, 4 / 3]}]);
    for my $draws (@{AI::Moxie::Random->uniform(0, 1, [10, 4])->aspdl->unpdl}) {
        my ($share, $tilt) =
            map { $ranges[$_][0] + $draws->[$_] * ($ranges[$_][1] - $ranges[$_][0]) } 0, 1;
        my @box  = map { max(1, int 0.5 + sqrt($share * $width * $height * exp $_)) } $tilt, -$tilt;
        my @room = ($width - $box[0], $height - $box[1]);
        next if grep { $_ < 0 } @room;
        return AI::Moxie->image->fixed_crop($image,
            (map { int $draws->[$_ + 2] * ($room[$_] + 1) } 0, 1),
            @box, _pair($size), $how);
    }
    return (AI::Moxie->image->center_crop($image, _pair($size), $how))[0];
}

# Name => the signature, and code from the image and those arguments to the new image.
my %OPERATIONS = (
    Cast      => ['dtype=float32', sub ($x, $dtype) { $x->Cast(dtype => $dtype) }],
    ToTensor  => [q{},             sub ($x) { $x->_image_to_tensor }],
    Normalize => [
        'mean=0 std=1',
        sub ($x, @both) {
            $x->_image_normalize(map { [as_list($_)] } @both);
        }
    ],
    Resize => [
        'size keep_ratio=0 interpolation=1',
        sub ($x, $size, $keep, $how) {
            $x->_image_resize(size => [as_list($size)], keep_ratio => $keep, interp => $how);
        }
    ],
    CenterCrop => [
        'size interpolation=1',
        sub ($x, $size, $how) { (AI::Moxie->image->center_crop($x, _pair($size), $how))[0] }
    ],
    RandomResizedCrop   => ['size scale= ratio= interpolation=1', \&_random_crop],
    RandomFlipLeftRight => [q{}, sub ($x) { $x->_image_random_flip_left_right }],
    RandomFlipTopBottom => [q{}, sub ($x) { $x->_image_random_flip_top_bottom }],
    RandomColorJitter   => [
        'brightness=0 contrast=0 saturation=0 hue=0',
        sub ($x, @amounts) { $x->_image_random_color_jitter(@amounts) }
    ],
    RandomLighting => ['alpha', sub ($x, $alpha) { $x->_image_random_lighting($alpha) }],
);
for my $quality (qw(brightness contrast saturation hue)) {
    my $operator = "_image_random_$quality";
    $OPERATIONS{"Random\u$quality"} =
        [$quality, sub ($x, $amount) { $x->$operator(max(0, 1 - $amount), 1 + $amount) }];
}

for my $name (keys %OPERATIONS) {
    my ($signature, $code) = @{$OPERATIONS{$name}};
    my $is_hybrid = $name !~ /Crop/;    # a crop depends on the shape
    AI::Moxie::Gluon::Object::_define(
        __PACKAGE__,
        ['AI::Moxie::Gluon::' . ($is_hybrid ? 'HybridBlock' : 'Block')],
        $name => $signature
    );
    install(
        __PACKAGE__ . "::$name",
        ($is_hybrid ? 'hybrid_forward' : 'forward') => sub ($self, @given) {
            return $code->($given[-1], @{$self->{_options}}{$self->_option_names});
        }
    );
}

sub Compose ($, $transforms) { return AI::Moxie::Gluon::NN->Sequential->add(@{$transforms}) }

1;

__END__

=head1 NAME

AI::Moxie::Gluon::Data::Vision::Transforms - blocks that change an image

=head1 SYNOPSIS

    my $transforms = gluon->data->vision->transforms;
    my $ready = $set->transform_first(
        $transforms->Compose([$transforms->ToTensor, $transforms->Normalize(0.13, 0.31)]));

=head1 TRANSFORMS

Images have axes (height, width, channels). C<ToTensor> puts the channels first and divides by 255,
and C<Normalize> follows it. A size is a number, or a width and a height.

    Compose(\@transforms)    Cast(dtype => 'float32')    ToTensor    Normalize(mean => 0, std => 1)
    Resize($size, keep_ratio => 0, interpolation => 1)    CenterCrop($size, interpolation => 1)
    RandomResizedCrop($size, scale => [0.08, 1], ratio => [3/4, 4/3], interpolation => 1)
    RandomFlipLeftRight    RandomFlipTopBottom    RandomLighting($alpha)
    RandomBrightness, RandomContrast, RandomSaturation, RandomHue($amount)
    RandomColorJitter(brightness => 0, contrast => 0, saturation => 0, hue => 0)

=cut
