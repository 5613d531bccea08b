package AI::Moxie::Gluon::Data::Vision;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Gluon::Data;
use AI::Moxie::Gluon::Data::Vision::Transforms;
use AI::Moxie::Gluon::Utils ();
use AI::Moxie::NS;

# A set that is read from files with known names.
package AI::Moxie::Gluon::Data::Vision::Files {
    use parent -norequire, 'AI::Moxie::Gluon::Data::Columns';
    use AI::Moxie::Util        qw(fail);
    use IO::Uncompress::Gunzip qw(gunzip $GunzipError);
    use List::Util             qw(first);

    my %FOLDERS = (
        MNIST        => 'mnist',
        FashionMNIST => 'fashion-mnist',
        CIFAR10      => 'cifar10',
        CIFAR100     => 'cifar100'
    );

    # The path and the unpacked bytes of the first of these files that exists.
    sub _read ($self, @names) {
        my $folder = $FOLDERS{$self->_kind};
        my $root =
            ($self->{_options}{root} // "~/.mxnet/datasets/$folder") =~ s{^~(?=/|\z)}{$ENV{HOME}}r;
        my $path   = first { -f } map { "$root/$_" } @names;
        my $mirror = $self->_kind =~ /MNIST/ && $ENV{MXNET_GLUON_REPO};
        $path //=
            AI::Moxie::Gluon::Utils->download($mirror =~ s{/?\z}{/gluon/dataset/$folder/$names[0]}r,
            "$root/$names[0]")
            if $mirror;
        fail($self->_kind . ": expected the file $root/$names[0], found none") if !$path;
        gunzip($path => \my $bytes, Transparent => 1, Strict => 1) or fail("$path: $GunzipError");
        return ($path, $bytes);
    }

    sub _array ($, $bytes, @shape) {
        my $array = AI::Moxie::NDArray->empty(\@shape, dtype => 'uint8');
        AI::Moxie::Native::MoxieArrayCopyFromBuffer(
            $array, $bytes,
            AI::Moxie::NDArray::Convert::dtype_code('uint8'),
            length $bytes
        );
        return $array;
    }

    sub _read_idx ($self, $name, $rank) {
        my ($path, $bytes) = $self->_read("$name-idx$rank-ubyte.gz", "$name-idx$rank-ubyte");
        my ($magic, @shape) = unpack 'N*', substr $bytes, 0, 4 + 4 * $rank, q{};
        fail(
"$path: expected an IDX file of bytes with $rank axes, and as many bytes as its header says"
            )
            if @shape != $rank
            || $magic != 0x800 + $rank
            || length $bytes != List::Util::product(@shape);
        return $self->_array($bytes, @shape);
    }

    sub _read_mnist ($self) {
        my $part = $self->{_options}{train} ? 'train' : 't10k';
        return ($self->_read_idx("$part-images", 3)->expand_dims(axis => 3),
            $self->_read_idx("$part-labels", 1));
    }

    # A record has one label, or a coarse and a fine one, and then three planes of 32 by 32.
    sub _read_cifar ($self) {
        my ($train, $is_fine) = @{$self->{_options}}{qw(train fine_label)};
        my ($folder, $labels, @names) =
            $self->_kind eq 'CIFAR100'
            ? ('cifar-100-binary', 2, $train     ? 'train'                        : 'test')
            : ('cifar-10-batches-bin', 1, $train ? map { "data_batch_$_" } 1 .. 5 : 'test_batch');
        my ($width, $all) = ($labels + 3 * 32 * 32, q{});
        for my $name (@names) {
            my ($path, $bytes) = $self->_read("$name.bin", "$folder/$name.bin");
            fail("$path: expected records of $width bytes, found " . length($bytes) . ' bytes')
                if !length $bytes || length($bytes) % $width;
            $all .= $bytes;
        }
        my $records = $self->_array($all, length($all) / $width, $width);
        return (
            $records->slice('X', [$labels, $width - 1])->reshape([0, 3, 32, 32])
                ->transpose(axes => [0, 2, 3, 1]),
            $records->slice('X', $is_fine ? 1 : 0)->reshape([-1])
        );
    }

    sub BUILD ($self, $) {
        my ($images, $labels) = $self->_kind =~ /MNIST/ ? $self->_read_mnist : $self->_read_cifar;
        return $self->_hold($images, $labels->astype('float32'));
    }
}

package AI::Moxie::Gluon::Data::Vision::ImageRecordDataset {

    sub at ($self, $index) {
        my ($header, $bytes) = AI::Moxie->recordio->unpack($self->SUPER::at($index));
        my $image = AI::Moxie->image->imdecode($bytes, flag => $self->{_options}{flag});
        return AI::Moxie::Gluon::Data::Set::_apply($self->{_options}{transform},
            $image, $header->label);
    }
}

package AI::Moxie::Gluon::Data::Vision::ImageFolderDataset {

    sub _entries ($folder) {
        opendir my $listing, $folder or AI::Moxie::Util::fail("cannot read the folder $folder: $!");
        my @names = sort grep { !/^[.]/ } readdir $listing;
        return @names;
    }

    sub BUILD ($self, $options) {
        my @classes = grep { -d "$options->{root}/$_" } _entries($options->{root});
        @{$self}{qw(_classes _items)} = (\@classes, []);
        for my $label (keys @classes) {
            my $folder = "$options->{root}/$classes[$label]";
            push @{$self->items},
                map { ["$folder/$_", $label] } grep { /[.](?:jpe?g|png)\z/i } _entries($folder);
        }
        return;
    }

    sub synsets ($self) { return $self->{_classes} }
    sub items   ($self) { return $self->{_items} }
    sub len     ($self) { return scalar @{$self->items} }

    sub at ($self, $index) {
        my ($path, $label) = @{$self->items->[$self->_position($index)]};
        my $image = AI::Moxie->image->imread($path, flag => $self->{_options}{flag});
        return AI::Moxie::Gluon::Data::Set::_apply($self->{_options}{transform}, $image, $label);
    }
}

sub _define ($base, @rows) {
    return AI::Moxie::Gluon::Object::_define(__PACKAGE__, ["AI::Moxie::Gluon::Data::$base"], @rows);
}

_define(
    'Vision::Files',
    CIFAR100 => 'root= fine_label= train=1 transform=',
    map { $_ => 'root= train=1 transform=' } qw(MNIST FashionMNIST CIFAR10)
);
_define(RecordFileDataset => ImageRecordDataset => 'filename flag=1 transform=');
_define(Set               => ImageFolderDataset => 'root flag=1 transform=');

sub transforms ($) { return 'AI::Moxie::Gluon::Data::Vision::Transforms' }

1;

__END__

=head1 NAME

AI::Moxie::Gluon::Data::Vision - sets of images

=head1 SYNOPSIS

    my $train = gluon->data->vision->MNIST('data', train => 1,
        transform => sub ($image, $label) { return ($image->astype('float32') / 255, $label) });

=head1 DATA SETS

A sample is an image of bytes, with axes (height, width, channels), and a number for its label.
C<transform> gets both, and returns the sample's fields.

=over

=item MNIST, FashionMNIST($root, train => 1, transform =>)

Read files such as F<train-images-idx3-ubyte.gz>, packed or not. The root defaults to
F<~/.mxnet/datasets/mnist> and the like. If a file is missing and C<MXNET_GLUON_REPO> holds the URL of
a mirror, it is fetched from F<gluon/dataset/> there.

=item CIFAR10($root, train => 1, transform =>), CIFAR100($root, fine_label => 0, ...)

Read the unpacked binary version.

=item ImageRecordDataset($path, flag => 1, transform =>)

A flag of 0 gives grey images.

=item ImageFolderDataset($root, flag => 1, transform =>)

Each subfolder is a class. C<synsets> lists their names, and C<items> each path with its label.

=item transforms

L<AI::Moxie::Gluon::Data::Vision::Transforms>.

=back

=cut
