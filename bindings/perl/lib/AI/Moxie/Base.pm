package AI::Moxie::Base;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Util qw(as_list fail);
use Exporter        qw(import);
use List::Util      ();
use PDL;

our @EXPORT    = qw(as_array assert bisect_left cat dog enumerate pdl pdl_shuffle product svd zip);
our @EXPORT_OK = qw(pceil pones pzeros);

sub pzeros (@dims) { return PDL->zeroes(@dims) }
sub pones  (@dims) { return PDL->ones(@dims) }
sub pceil  ($pdl)  { return PDL::ceil($pdl) }

sub zip (@lists) {
    my $code = ref $lists[0] eq 'CODE' ? shift @lists : undef;
    @lists = map { \@{$_} } @lists;
    my $length = List::Util::min(map { scalar @{$_} } @lists) // 0;
    my @rows   = map {
        my $index = $_;
        [map { $_->[$index] } @lists]
    } 0 .. $length - 1;
    return @rows if !$code;
    $code->(@{$_}) for @rows;
    return;
}

sub enumerate (@lists) {
    my @code = ref $lists[0] eq 'CODE' ? shift @lists : ();
    @lists = map { \@{$_} } @lists;
    return zip(@code, [keys @{$lists[0]}], @lists);
}

sub product  (@factors) { return List::Util::product(@factors) }
sub as_array ($value)   { return [as_list($value)] }

sub assert ($condition = undef, $message = 'Assertion failed') {
    return $condition || fail($message);
}

sub bisect_left ($sorted, $value, $low = 0, $high = scalar @{$sorted}) {
    return (List::Util::first { $sorted->[$_] >= $value } $low .. $high - 1) // $high;
}

sub pdl_shuffle ($pdl, $order = [List::Util::shuffle(0 .. $pdl->dim(-1) - 1)]) {
    return $pdl->dice_axis($pdl->ndims - 1, $order)->copy;
}

1;

__END__

=head1 NAME

AI::Moxie::Base - small functions that scripts share

=head1 EXPORTS

=over

=item zip(\@a, \@b, ...), enumerate(\@a, ...)

Array references with one element of each list, after the index for C<enumerate>. If the first
argument is code, it is called with each of them instead.

=item product(@numbers), as_array($value_or_reference), bisect_left(\@sorted, $value)

=item assert($condition, $message)

=item pdl_shuffle($pdl, \@order)

A copy with the last dimension reordered, by default at random.

=item pdl, cat, dog, svd

Those of L<PDL>. Its C<zeroes>, C<ones> and C<ceil> are exported on request, as C<pzeros>, C<pones> and
C<pceil>.

=back

=cut
