package AI::Moxie::TestUtils;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie;
use AI::Moxie::Base;
use AI::Moxie::Util qw(instance_of);
use Exporter        qw(import);
use Test::Builder;

our @EXPORT_OK =
    qw(GetMNIST_ubyte allclose almost_equal assert conv dies_like dies_ok enumerate mlp2 pdl pdl_maximum pdl_minimum
    rand_ndarray rand_shape_2d rand_shape_3d randint random_arrays reldiff same same_array zip);

sub _pdl ($value) {
    return instance_of($value, 'AI::Moxie::NDArray') ? $value->aspdl : PDL->topdl($value);
}

sub _total ($pdl) { return $pdl->flat->dsumover->sclr }

sub same ($lhs, $rhs) { return _total(_pdl($lhs) != _pdl($rhs)) == 0 }

sub reldiff ($lhs, $rhs) {
    ($lhs, $rhs) = map { _pdl($_)->double } $lhs, $rhs;
    my $difference = _total(abs($lhs - $rhs));
    return $difference && $difference / (_total(abs $lhs) + _total(abs $rhs));
}

sub almost_equal ($lhs, $rhs, $threshold = undef) {
    return reldiff($lhs, $rhs) <= ($threshold // 1e-6);
}

sub allclose ($lhs, $rhs, $threshold = 1e-6) {
    return _total(!(abs(_pdl($lhs)->double - _pdl($rhs)) <= $threshold)) == 0;
}

sub same_array ($lhs, $rhs) {
    my $before = $lhs->copy;
    $lhs += 1;
    my $follows = same($lhs, $rhs);
    $lhs .= $before;
    return $follows && same($lhs, $rhs);
}

sub dies_like ($code, $pattern, $name = undef) {
    my $error = eval { $code->(); 1 } ? undef : $@;
    return Test::Builder->new->like($error, $pattern, $name);
}

sub dies_ok ($code, $name = undef) {
    return Test::Builder->new->ok(!eval { $code->(); 1 }, $name);
}

sub pdl_maximum ($lhs, $rhs)           { return _pdl($lhs)->lclip($rhs) }
sub pdl_minimum ($lhs, $rhs)           { return _pdl($lhs)->hclip($rhs) }
sub randint     ($low = 0, $high = 10) { return $low + int rand $high - $low }

sub rand_shape_2d ($rows = 10, $columns = 10) {
    return [map { randint(1, $_ + 1) } $rows, $columns];
}

sub rand_shape_3d ($x = 10, $y = 10, $z = 10) {
    return [map { randint(1, $_ + 1) } $x, $y, $z];
}

sub rand_ndarray ($shape, $stype = 'default', $ = undef, $dtype = undef) {
    return AI::Moxie::Random->uniform(0, 1, $shape, dtype => $dtype)->tostype($stype);
}

sub random_arrays (@shapes) {
    my @arrays = map { AI::Moxie::Random->normal(0, 1, $_)->aspdl } @shapes;
    return @arrays == 1 ? $arrays[0] : \@arrays;
}

sub GetMNIST_ubyte () {
    my @paths = map { ("data/$_-images-idx3-ubyte", "data/$_-labels-idx1-ubyte") } qw(train t10k);
    return assert(!grep({ !-e } @paths), "downloading is not implemented: provide @paths");
}

sub mlp2 () {
    return AI::Moxie::Symbol->Variable('data')->FullyConnected(name => 'fc1', num_hidden => 1000)
        ->Activation(act_type => 'relu')->FullyConnected(name => 'fc2', num_hidden => 10);
}

sub conv () {
    my $net = AI::Moxie::Symbol->Variable('data');
    for my $layer (1, 2) {
        $net = $net->Convolution(
            name       => "conv$layer",
            num_filter => 32,
            kernel     => [3, 3],
            stride     => [2, 2]
        )->BatchNorm(name => "bn$layer")->Activation(name => "relu$layer", act_type => 'relu')
            ->Pooling(name => "mp$layer", kernel => [2, 2], stride => [2, 2], pool_type => 'max');
    }
    return $net->Flatten(name => 'flatten')->FullyConnected(name => 'fc2', num_hidden => 10)
        ->SoftmaxOutput(name => 'sm');
}

1;

__END__

=head1 NAME

AI::Moxie::TestUtils - comparisons and samples for tests

=head1 EXPORTS, ON REQUEST

The comparisons take PDLs, arrays, nested lists and numbers, and broadcast as PDL does.

=over

=item same($a, $b), allclose($a, $b, $threshold = 1e-6)

=item reldiff($a, $b), almost_equal($a, $b, $threshold = 1e-6)

The sum of the absolute differences over that of all absolute values, and whether it is that small.

=item same_array($a, $b)

Whether two arrays share their memory.

=item dies_ok($code), dies_like($code, $pattern)

Each is a test.

=item randint($low, $high), rand_shape_2d, rand_shape_3d, rand_ndarray($shape), random_arrays(@shapes)

=item GetMNIST_ubyte

Dies unless MNIST's four files are in the folder F<data>. It downloads nothing.

=item mlp2, conv

Small networks.

=item pdl_maximum($a, $b), pdl_minimum($a, $b), pdl, zip, enumerate, assert

=back

=cut
