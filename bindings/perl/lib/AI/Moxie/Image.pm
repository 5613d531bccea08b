package AI::Moxie::Image;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::IO;
use AI::Moxie::NS;
use AI::Moxie::NDArray::Convert qw(allocate dtype_code);
use AI::Moxie::Native           qw(MoxieArrayCopyFromBuffer);
use AI::Moxie::Util             qw(arguments as_list fail);
use List::Util                  qw(min);

sub imread ($, $path, @given) {
    return AI::Moxie::NDArray->_cvimread(
        filename => $path,
        %{arguments('flag=1 to_rgb=1 out=', @given)}
    );
}

sub imdecode ($, $bytes, @given) {
    if (!ref $bytes) {
        utf8::downgrade($bytes, 1) or fail('imdecode: expected bytes, found wide characters');
        my $buffer = allocate([length $bytes], 'uint8', undef);
        MoxieArrayCopyFromBuffer($buffer, $bytes, dtype_code('uint8'), length $bytes);
        $bytes = $buffer;
    }
    return AI::Moxie::NDArray->_cvimdecode($bytes, arguments('flag=1 to_rgb=1 out=', @given));
}

sub imresize ($, $image, @given) {
    return $image->_cvimresize(arguments('w h interp=2 out=', @given));
}

sub scale_down ($, $source, $size) {
    my $factor = min(1, map { $source->[$_] / $size->[$_] } 0, 1);
    return map { int $_ * $factor + 1e-9 } @{$size};
}

sub resize_short ($class, $image, $size, $interp = 2) {
    my @sides = @{$image->shape}[1, 0];
    return $class->imresize($image, (map { int $_ * $size / min(@sides) } @sides), $interp);
}

sub fixed_crop ($class, $image, $x, $y, $width, $height, $size = undef, $interp = 2) {
    my $part = $image->slice([$y, $y + $height - 1], [$x, $x + $width - 1])->sever;
    return !$size
        || "@{$size}" eq "$width $height" ? $part : $class->imresize($part, @{$size}, $interp);
}

sub _crop ($class, $offset_within, $image, $size, $interp = 2) {
    my @sides = @{$image->shape}[1, 0];
    my @kept  = $class->scale_down(\@sides, $size);
    my @box   = ((map { $offset_within->($sides[$_] - $kept[$_]) } 0, 1), @kept);
    return ($class->fixed_crop($image, @box, $size, $interp), \@box);
}

sub center_crop ($class, @given) {
    return $class->_crop(sub ($room) { int $room / 2 }, @given);
}

sub random_crop ($class, @given) {
    return $class->_crop(sub ($room) { AI::Moxie::Random->randint(0, $room + 1)->asscalar },
        @given);
}

sub color_normalize ($, $image, $mean, $deviation = undef) {
    return ($image->astype('float32') - ($mean // 0)) / ($deviation // 1);
}

sub _per_channel ($name, $values, @usual) {
    return if !defined $values || (!ref $values && !$values);
    my @values = ref $values ? AI::Moxie::NDArray->_from($values)->aspdl->list : @usual;
    return map { ("${name}_" . qw(r g b) [$_] => $values[$_]) } keys @values;
}

# The library augments, so the list holds only options for it.
sub CreateAugmenter ($, @given) {
    my $options = arguments(
        '* data_shape= resize= rand_crop= rand_resize= rand_mirror= mean= std= '
            . 'brightness= contrast= saturation= pca_noise= inter_method=',
        @given
    );
    delete $options->{data_shape};
    $options->{resize} ||= undef;
    return [{
        random_resized_crop => delete $options->{rand_resize},
        _per_channel(mean => delete $options->{mean}, 123.68, 116.28, 103.53),
        _per_channel(std  => delete $options->{std},  58.395, 57.12,  57.375),
        %{$options},
    }];
}

sub ImageIter ($class, @given) {
    my $options = arguments(
        'batch_size data_shape * label_width= shuffle= path_imgrec= path_imgidx= path_imglist= '
            . 'path_root= part_index= num_parts= data_name= label_name= aug_list= kwargs= ...',
        @given
    );
    my ($augmenters, $more) = delete @{$options}{qw(aug_list kwargs)};
    my %augmenting =
        map { $_ => delete $options->{$_} } grep { /^(?:mean|std|rand_resize)$/ } keys %{$options};
    $augmenters //= $class->CreateAugmenter(%augmenting, %{$more // {}});
    fail('aug_list: augmenters written in Perl are not implemented')
        if grep { ref ne 'HASH' } @{$augmenters};
    my $kind = $options->{path_imgrec} ? 'ImageRecordIter' : 'ImageFolderIter';
    return AI::Moxie::IO->$kind((map { %{$_} } @{$augmenters}), %{$options});
}

1;

__END__

=head1 NAME

AI::Moxie::Image - JPEG and PNG pictures as arrays

=head1 METHODS OF mx->image

Images have the shape (height, width, channels). A size is C<[$width, $height]>.

=over

=item imread($path, flag => 1, to_rgb => 1), imdecode($bytes, flag => 1, to_rgb => 1)

A flag of 0 gives grey.

=item imresize($image, $width, $height, $interp = 2), resize_short($image, $side, $interp = 2)

=item fixed_crop($image, $x, $y, $width, $height, $size)

=item center_crop($image, $size), random_crop($image, $size)

The part, and C<[$x, $y, $width, $height]>.

=item scale_down($source_size, $size)

The largest width and height, up to C<$size> and of its proportions, that fit the source.

=item color_normalize($image, $mean, $deviation)

=item ImageIter(batch_size =>, data_shape =>, path_imgrec => or path_imglist => or path_root =>, aug_list =>, ...)

C<ImageRecordIter> or C<ImageFolderIter> of L<AI::Moxie::Reference>, whose options it also takes.

=item CreateAugmenter(resize =>, rand_crop =>, rand_resize =>, rand_mirror =>, mean =>, std =>, brightness =>, contrast =>, saturation =>, pca_noise =>)

An C<aug_list>. A C<mean> or C<std> of 1 stands for ImageNet's.

=back

=cut
