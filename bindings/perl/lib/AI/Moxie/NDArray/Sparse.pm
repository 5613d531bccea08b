package AI::Moxie::NDArray::Sparse;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Util qw(arguments choose fail instance_of);
use Module::Load    ();
use PDL::Lite;

my $ARRAY = 'AI::Moxie::NDArray';

sub _from_parts ($stype, $options, $data, @indices) {
    my ($context, $dtype, $shape) = @{$options}{qw(ctx dtype shape)};
    fail("$stype: expected a shape with the parts") if !$shape;
    my @parts = (
        $ARRAY->array($data, ctx => $context, dtype => $dtype),
        map { $ARRAY->array($_, ctx => $context, dtype => 'float64') } @indices
    );
    return $ARRAY->_invoke("_${stype}_from_parts", \@parts, {shape => $shape});
}

# PDL's first dim is the last axis.
sub _from_ccs ($ccs, $options) {
    fail('array: expected a sparse matrix, found ' . $ccs->ndims . ' dims') if $ccs->ndims != 2;
    fail('array: expected 0 as the missing value, found ' . $ccs->missing)
        if "@{[$ccs->missing->list]}" ne '0';
    my ($width, $height) = $ccs->dims;
    $options = {%{$options}, shape => [$height, $width]};
    my $places = $ccs->whichND;
    return __PACKAGE__->zeros('csr', %{$options}) if $places->isempty;
    my $order = $places->slice('-1:0')->qsortveci;
    my ($columns, $rows) = map { $places->slice("($_)")->index($order) } 0, 1;
    my $counts = PDL->zeroes(PDL::longlong(), $height + 1);
    PDL::indadd(1, $rows + 1, $counts);
    return _from_parts('csr', $options, $ccs->whichVals->index($order), $columns,
        $counts->cumusumover);
}

sub _to_ccs ($array) {
    Module::Load::load('PDL::CCS::Nd');
    my ($data, $columns, $starts) = map { $_->aspdl } @{$array->_csr_parts};
    my $rows = PDL::rld(
        $starts->slice('1:-1') - $starts->slice('0:-2'),
        PDL->sequence(PDL::longlong(), $array->len)
    );
    return PDL::CCS::Nd->newFromWhich(
        PDL::cat($columns, $rows)->xchg(0, 1), $data,
        pdims   => [reverse @{$array->shape}],
        missing => 0
    );
}

sub _make ($stype, $count, $source, $options) {
    return _from_parts($stype, $options, @{$source})
        if $options->{shape} && ref $source eq 'ARRAY' && @{$source} == $count;
    my $array = $ARRAY->array($source, %{$options}{qw(ctx dtype)});
    fail("$stype: expected the shape (@{$options->{shape}}), found (@{$array->shape})")
        if $options->{shape} && "@{$options->{shape}}" ne "@{$array->shape}";
    return $array->tostype($stype);
}

sub csr_matrix ($, $source, @given) {
    return _make('csr', 3, $source, arguments('shape= ctx= dtype=', @given));
}

sub row_sparse_array ($, $source, @given) {
    return _make('row_sparse', 2, $source, arguments('shape= ctx= dtype=', @given));
}

sub array ($, $source, @given) { return $ARRAY->array($source, @given) }

sub zeros ($, $stype, @given) {
    my $options = arguments('shape ctx= dtype=', @given);
    return $ARRAY->zeros(%{$options})
        if !choose('stype', $stype, {default => 0, row_sparse => 1, csr => 1});
    my ($height, @row) = @{$options->{shape}};
    return _from_parts($stype, $options, [], [], PDL->zeroes($height + 1)) if $stype eq 'csr';
    return _from_parts($stype, $options, PDL->zeroes(reverse(@row), 0), []);
}

sub empty ($class, @given) { return $class->zeros(@given) }

sub _part ($array, $position) {
    my $stype = $array->stype;
    fail('expected a sparse array, found a dense one') if $stype eq 'default';
    return $array->_invoke("_${stype}_parts", [$array], {})->[$position]
        // fail("expected a csr array, found a $stype one");
}

1;

__END__

=head1 NAME

AI::Moxie::NDArray::Sparse - arrays that store only some elements

=head1 SYNOPSIS

    my $x = mx->nd->sparse->csr_matrix([[5, 7], [0, 2], [0, 1, 2]], shape => [2, 3]);
    print mx->nd->dot($x, mx->nd->ones([3, 1]))->aspdl;

=head1 METHODS OF mx->nd->sparse

It also has the operators whose names start with C<_sparse_>. Each of these takes C<ctx> and C<dtype>.

=over

=item csr_matrix([$data, $indices, $indptr], shape => $shape), csr_matrix($source)

Row i has the data from C<< $indptr->[i] >> up to C<< $indptr->[i + 1] >>, in the ascending columns
of C<$indices>. Without a shape, the source is anything that C<< mx->nd->array >> takes.

=item row_sparse_array([$data, $indices], shape => $shape), row_sparse_array($source)

=item array($source), zeros($stype, $shape), empty($stype, $shape)

A L<PDL::CCS::Nd> of two dims, whose missing value is 0, gives a csr array, here and wherever else
a PDL may stand.

=back

=head1 METHODS OF ARRAYS

=over

=item stype, tostype($stype)

C<default>, C<row_sparse> or C<csr>.

=item data, indices, indptr

Copies of the parts.

=item retain($rows)

=item aspdlccs

A matrix as a L<PDL::CCS::Nd>, which must be installed. C<aspdl> gives a dense copy.

=back

=cut
