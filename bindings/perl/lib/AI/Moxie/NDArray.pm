package AI::Moxie::NDArray;

use v5.26;
use warnings;
use experimental 'signatures';

use parent 'AI::Moxie::NDArray::Slice';

use AI::Moxie::AutoGrad;
use AI::Moxie::CachedOp;
use AI::Moxie::Context;
use AI::Moxie::NS;
use AI::Moxie::Native           qw(/^MXNDArray/ MXImperativeInvoke);
use AI::Moxie::NDArray::Convert qw(allocate dtype_name from_perl to_pdl);
use AI::Moxie::NDArray::Sparse;
use AI::Moxie::Random;
use AI::Moxie::Util qw(arguments as_list assignable fail instance_of);
use List::Util      ();

use overload
    '""' => sub ($self, @) {
    return sprintf '<%s %s @%s>', ref $self, join('x', @{$self->shape}), $self->context;
    },
    '0+'  => sub ($self, @) { return $self->asscalar },
    '@{}' => sub ($self, @) {
    return [map { $self->at($_) } 0 .. $self->len - 1];
    },
    '.=' => sub ($self, $value, @) { return $self->set($value) };

for my $method (qw(add subtract multiply divide modulo power)) {
    overload->import(
        "$AI::Moxie::Operators::ARITHMETIC{$method}[0]=" => sub ($self, $other, @) {
            return $self->_arithmetic($method, $self, $other, out => $self);
        }
    );
}

AI::Moxie::Operators::_define_namespaces(__PACKAGE__);

sub _invoke ($, $name, $inputs, $options, $ = undef) {
    my ($out) = delete @{$options}{qw(out name)};
    $options->{ctx} //= AI::Moxie::Context->current_context
        if !@{$inputs} && !$out && AI::Moxie::Operators::_takes($name, 'ctx');
    for my $input (grep { !instance_of($_, __PACKAGE__) } @{$inputs}) {
        fail("$name: expected an NDArray, found " . (ref $input || $input // 'undef'));
    }
    my @outputs = MXImperativeInvoke($name, $inputs, $out && [as_list($out)], $options);
    return @outputs == 1 ? $outputs[0] : \@outputs if !$out;
    $_->_written for as_list($out);
    return $out;
}

sub _operand ($self, $value) {
    return instance_of($value, 'AI::Moxie::Operators')
        ? $value
        : from_perl($value, $self->dtype, $self->context);
}

# An array as it is, and anything else as a new one.
sub _from ($, $value) {
    return instance_of($value, __PACKAGE__) ? $value : __PACKAGE__->array($value);
}

# ---- Creation ----

sub array ($, $source, @given) {
    my ($context, $dtype) = @{arguments('ctx= dtype=', @given)}{qw(ctx dtype)};
    return AI::Moxie::NDArray::Sparse::_from_ccs($source, {ctx => $context, dtype => $dtype})
        if instance_of($source, 'PDL::CCS::Nd');
    $source = [map { instance_of($_, __PACKAGE__) ? $_->aspdl : $_ } @{$source}]
        if ref $source eq 'ARRAY';
    return from_perl($source, $dtype // 'float32', $context) if !instance_of($source, __PACKAGE__);
    return $source->copyto($source->_like($dtype // $source->dtype, $context));
}

sub _like ($self, $dtype, $context) {
    my $is_dense = $self->stype eq 'default' || ($context && $context->device_type eq 'gpu');
    return allocate($self->shape, $dtype, $context) if $is_dense;
    return $self->sparse->zeros($self->stype, $self->shape, $context, $dtype);
}

sub _filled ($value, $options) {
    my $stype = delete $options->{stype} // 'default';
    if ($stype ne 'default') {
        fail("stype $stype: expected only zeros to be sparse") if $value;
        return __PACKAGE__->sparse->zeros($stype, %{$options}{qw(shape ctx dtype)});
    }
    $options->{dtype} //= $options->{out} && $options->{out}->dtype;
    my %options = map { $_ => $options->{$_} } grep { !/^__/ } keys %{$options};
    return __PACKAGE__->_invoke('_full', [], {%options, value => $value});
}

sub zeros ($, @given) {
    return _filled(0, arguments('shape ctx= dtype= * out= stype= ...', @given));
}
sub ones ($, @given) { return _filled(1, arguments('shape ctx= dtype= * out= stype= ...', @given)) }
sub empty ($, @given) { return __PACKAGE__->zeros(@given) }

sub full ($, @given) {
    my $options = arguments('shape val ctx= dtype= * out= name=', @given);
    return _filled(delete $options->{val}, $options);
}

sub arange ($, @given) {
    return __PACKAGE__->_invoke('_arange', [],
        arguments('start=0 stop= step= repeat= ctx= dtype= ...', @given));
}

sub eye      ($, @given) { return __PACKAGE__->_eye(@given) }
sub linspace ($, @given) { return __PACKAGE__->_linspace(@given) }

sub concatenate ($, $arrays, @given) {
    return __PACKAGE__->concat(@{$arrays}, dim => arguments('axis=0 always_copy=', @given)->{axis});
}

sub onehot_encode ($, $indices, $out) { return $indices->_onehot_encode($out, out => $out) }
sub CachedOp      ($, $symbol)        { return AI::Moxie::CachedOp->new($symbol) }
sub waitall ($) { return MXNDArrayWaitAll() }

# ---- Files ----

sub save ($, $path, $data) {
    return MXNDArraySave($path, [as_list($data)], undef) if ref $data ne 'HASH';
    my @names = sort keys %{$data};
    return MXNDArraySave($path, [@{$data}{@names}], \@names);
}

sub _loaded ($arrays, $names) {
    return @{$names} ? {map { $names->[$_] => $arrays->[$_] } keys @{$names}} : $arrays;
}

sub load            ($, $path)  { return _loaded(MXNDArrayLoad($path)) }
sub load_frombuffer ($, $bytes) { return _loaded(MXNDArrayLoadFromBuffer($bytes)) }

sub STORABLE_freeze ($self, $)       { return MXNDArrayToBytes($self) }
sub STORABLE_thaw ($self, $, $bytes) { return $self->{handle} = MXNDArrayLoadFromRawBytes($bytes) }

# ---- Properties and conversion ----

sub shape   ($self) { return MXNDArrayGetShapeEx64($self) }
sub ndim    ($self) { return scalar @{$self->shape} }
sub len     ($self) { return $self->shape->[0] }
sub size    ($self) { return List::Util::product(@{$self->shape}) }
sub dtype   ($self) { return dtype_name(MXNDArrayGetDType($self)) }
sub stype   ($self) { return (qw(default row_sparse csr))[MXNDArrayGetStorageType($self)] }
sub context ($self) { return AI::Moxie::Context->_from_ids(MXNDArrayGetContext($self)) }

sub aspdl ($self) { return to_pdl($self) }

sub aspdlccs ($self)        { return AI::Moxie::NDArray::Sparse::_to_ccs($self) }
sub data     ($self)        { return AI::Moxie::NDArray::Sparse::_part($self, 0) }
sub indices  ($self)        { return AI::Moxie::NDArray::Sparse::_part($self, 1) }
sub indptr   ($self)        { return AI::Moxie::NDArray::Sparse::_part($self, 2) }
sub retain   ($self, $rows) { return $self->_sparse_retain($self->_from($rows)) }

sub asmpdl ($self) {
    my $pdl = $self->aspdl;
    return bless $pdl->ndims > 1 ? $pdl->xchg(0, 1)->copy : $pdl, 'PDL::Matrix';
}

sub asscalar ($self) {
    fail("asscalar: expected one element, found $self") if $self->size != 1;
    return $self->aspdl->sclr;
}

sub wait_to_read ($self)    { return MXNDArrayWaitToRead($self) }
sub astype  ($self, @given) { return $self->Cast(%{arguments('dtype * copy=', @given)}{'dtype'}) }
sub tostype ($self, $stype) { return $self->cast_storage(stype => $stype) }
sub copy    ($self)         { return $self->copyto($self->context) }
sub T       ($self)         { return $self->ndim < 2 ? $self : $self->transpose }

sub copyto ($self, $target) {
    $target = $self->_like($self->dtype, $target) if !instance_of($target, __PACKAGE__);
    return $self->_invoke('_copyto', [$self], {out => $target});
}

sub as_in_context ($self, $context) {
    return $self->context == $context ? $self : $self->copyto($context);
}

sub set ($self, $value) {
    return $self->_invoke('_set_value', [], {src => $value // 'undef', out => $self})
        if !ref $value && $self->dtype ne 'int64';    # An attribute is a double, with fewer digits.
    $value = $self->_operand($value);
    $value = $value->broadcast_to($self->shape) if "@{$value->shape}" ne "@{$self->shape}";
    return $value->copyto($self);
}

sub broadcast_to ($self, @given) {
    return $self->SUPER::broadcast_to(@given) if !ref $self;
    my $shape   = arguments('shape', @given)->{shape};
    my $missing = @{$shape} - $self->ndim;
    return ($missing > 0 ? $self->reshape([(1) x $missing, @{$self->shape}]) : $self)
        ->SUPER::broadcast_to($shape);
}

sub moveaxis ($invocant, @given) {
    my ($array, $source, $destination) = (ref $invocant ? $invocant : (), @given);
    return $array->_np_moveaxis(source => [$source], destination => [$destination]);
}

# ---- Gradients ----

sub attach_grad ($self, @given) {
    my $options = arguments('grad_req=write stype=', @given);
    my $gradient =
        __PACKAGE__->zeros($self->shape, $self->context, $self->dtype, stype => $options->{stype});
    return AI::Moxie::AutoGrad->mark_variables([$self], [$gradient], $options->{grad_req});
}

sub grad   ($self) { return MXNDArrayGetGrad($self) }
sub detach ($self) { return MXNDArrayDetach($self) }

sub backward ($self, @given) {
    my $options = arguments('out_grad= retain_graph=0 train_mode=1', @given);
    return AI::Moxie::AutoGrad->backward($self, @{$options}{qw(out_grad retain_graph train_mode)});
}

assignable('grad');

1;

__END__

=head1 NAME

AI::Moxie::NDArray - arrays of any rank

=head1 SYNOPSIS

    my $x = mx->nd->array([[1, 2, 3], [4, 5, 6]]);
    $x->slice('X', [0, 1]) .= 0;
    print +($x + 1)->sum(axis => 1)->aspdl;

=head1 OPERATORS

Each operator in L<AI::Moxie::Reference> is a method of C<< mx->nd >> and of every array. Inputs and
attributes may be positional, in that page's order, or named. Tuples are array references, in which
undef is None. C<< out => $array >> writes in place. Several outputs come as an array reference.
C<< mx->nd->contrib >>, C<linalg>, C<image> and C<sparse> have the operators with those prefixes, and
C<< mx->nd->random >> is described in L<AI::Moxie::Random>.

C<+ - * / % **>, their assigning forms and the numeric comparisons broadcast, and take numbers, PDLs
and nested lists too. By name they are C<add>, C<subtract>, C<multiply>, C<divide>, C<modulo>,
C<power>, C<equal>, C<not_equal>, C<greater>, C<greater_equal>, C<lesser> and C<lesser_equal>;
C<maximum>, C<minimum>, C<hypot>, C<logical_and>, C<logical_or> and C<logical_xor> are alike.
C<.=> (or C<set>) fills an array or copies into it, and C<@$x> gives its rows. An array is true,
unless it is a failed comparison of one element. It prints as C<< <AI::Moxie::NDArray 2x3 @cpu(0)> >>.

=head1 CREATION

=over

=item array($source, ctx =>, dtype => 'float32')

Copies a number, nested array references, a PDL or an array, which keeps its dtype. A PDL's dims are
reversed, so that both print alike; those of a L<PDL::Matrix> are not. Ragged lists, undef, bad
values and numbers that do not fit an integer dtype are errors.

=item zeros($shape, ctx =>, dtype =>), ones(...), empty(...), full($shape, $value, ...)

=item arange(start => 0, stop =>, step => 1, repeat => 1), linspace($start, $stop, $num), eye($n)

=item concatenate(\@arrays, axis => 0), onehot_encode($indices, $out)

=item save($path, $data), load($path), load_frombuffer($bytes)

The data is a reference to an array or a hash of arrays. Arrays also work with L<Storable>.

=item CachedOp($symbol)

Code that runs the symbol on arrays, given in the order of its C<list_inputs>.

=item waitall

=back

=head1 METHODS

=over

=item shape, ndim, len, size, dtype, context

L<AI::Moxie::NDArray::Sparse> has the methods of sparse arrays.

=item aspdl, asmpdl, asscalar

Exact copies. float16 and bfloat16 become C<float>, and bool becomes C<byte>.

=item slice(@ranges)

Each range is C<[$first, $last]>, which B<includes> its end; an index, which keeps the axis; or
C<'X'> for all. Negative indices count from the end. The result can be assigned to with C<.=> and
C<+=>. A slice of the first axis is a view; any other is a copy that writes changes back. With
C<< begin => >> or C<< end => >> this is the operator, and with lists of indices, one for each axis
and all in one array reference, it gathers.

=item at($index), at(@indices)

A view of one row, without the first axis; or a slice of one element.

=item reshape($shape, reverse => 0)

A view. 0 keeps an extent, and -1 takes what is left.

=item T, moveaxis($from, $to), broadcast_to($shape), astype($dtype)

=item copy, sever, copyto($array_or_context), as_in_context($context), wait_to_read

=item attach_grad(grad_req => 'write'), grad, detach

=item backward(out_grad =>, retain_graph => 0, train_mode => 1)

See L<AI::Moxie::AutoGrad>.

=back

=cut
