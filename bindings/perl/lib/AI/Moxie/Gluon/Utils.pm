package AI::Moxie::Gluon::Utils;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie       ();
use AI::Moxie::Util qw(arguments as_list fail);
use Digest::SHA     ();
use Exporter        qw(import);
use File::Basename  qw(basename dirname);
use File::Path      qw(make_path);
use HTTP::Tiny;
use List::Util qw(sum0);

our @EXPORT_OK = qw(check_sha1 download);

sub split_data ($, $data, @given) {
    my ($count, $axis, $is_even) = @{arguments('num_slice batch_axis=0 even_split=1', @given)}
        {qw(num_slice batch_axis even_split)};
    my $size = $data->shape->[$axis] // 0;
    fail(     "split_data: cannot make $count "
            . ($is_even ? 'equal ' : q{})
            . "slices of $data along axis $axis")
        if $count < 1 || $size < $count || ($is_even && $size % $count);
    my $step = int $size / $count;
    return [
        map {
            $data->slice_axis(
                axis  => $axis,
                begin => $_ * $step,
                end   => $_ < $count - 1 ? ($_ + 1) * $step : $size
            )
        } 0 .. $count - 1
    ];
}

sub split_and_load ($class, $data, @given) {
    my $options  = arguments('ctx_list batch_axis= even_split=', @given);
    my @contexts = as_list(delete $options->{ctx_list});
    $data = AI::Moxie::NDArray->_from($data);
    my $slices =
        @contexts == 1 ? [$data] : $class->split_data($data, scalar @contexts, %{$options});
    return [map { $slices->[$_]->as_in_context($contexts[$_]) } keys @contexts];
}

sub clip_global_norm ($, $arrays, @given) {
    my $most = arguments('max_norm check_isfinite=', @given)->{max_norm};
    my $norm = sqrt sum0 map { $_->norm->asscalar**2 } @{$arrays};
    warn "clip_global_norm: the norm is $norm\n" if $norm * 0 != 0;
    my $scale = $most / ($norm + 1e-8);
    $_ *= $scale for $scale < 1 ? @{$arrays} : ();
    return $norm;
}

# These two are methods and functions.
sub _operands (@given) { return ($given[0] // q{}) eq __PACKAGE__ ? @given[1 .. $#given] : @given }

sub check_sha1 (@given) {
    my ($path, $hash) = _operands(@given);
    return -f $path && Digest::SHA->new(1)->addfile($path, 'b')->hexdigest eq $hash;
}

sub download (@given) {
    my ($url, $path, $again, $hash) =
        @{arguments('url path= overwrite= sha1_hash=', _operands(@given))}
        {qw(url path overwrite sha1_hash)};
    $path //= q{.};
    $path .= q{/} . basename($url) if -d $path;
    my $is_sound = sub ($file) { return defined $hash ? check_sha1($file, $hash) : -f $file };
    return $path if !$again && $is_sound->($path);

    make_path(dirname($path));
    my $part     = "$path.$$.part";
    my $response = HTTP::Tiny->new(verify_SSL => 1)->mirror($url, $part);
    fail("download: $url: $response->{status} "
            . ($response->{status} == 599 ? $response->{content} : $response->{reason}))
        if !$response->{success};
    return $path if $is_sound->($part) && rename $part, $path;
    my $problem = $is_sound->($part) ? "cannot write $path: $!" : "expected the SHA-1 hash $hash";
    unlink $part;
    return fail("download: $url: $problem");
}

1;

__END__

=head1 NAME

AI::Moxie::Gluon::Utils - splitting batches, clipping gradients and fetching files

=head1 SYNOPSIS

    gluon->utils->clip_global_norm([map { $_->grad } $net->collect_params->values], 5);

=head1 METHODS

=over

=item split_data($array, $num_slice, batch_axis => 0, even_split => 1)

A list of slices. In an uneven split the last one takes what is left.

=item split_and_load($data, ctx_list =>, batch_axis => 0, even_split => 1)

A slice on each device.

=item clip_global_norm(\@arrays, $max_norm)

Scales the arrays in place so that their joint norm is at most this. Returns the norm from before.

=item download($url, path =>, overwrite => 0, sha1_hash =>), check_sha1($path, $hash)

Fetches with L<HTTP::Tiny>, unless the file is there, and returns its path. These two can also be
imported as functions.

=back

=cut
