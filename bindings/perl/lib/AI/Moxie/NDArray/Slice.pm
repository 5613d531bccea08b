package AI::Moxie::NDArray::Slice;

use v5.26;
use warnings;
use experimental 'signatures';

# The methods of AI::Moxie::NDArray that give parts and views, which can be assigned to.

use parent 'AI::Moxie::Operators';

use AI::Moxie::Native qw(MXNDArrayAt64 MXNDArrayReshape64 MXNDArraySlice64);
use AI::Moxie::Util   qw(arguments as_list assignable fail is_name);

sub _written ($self) { return $self->{write_back} && $self->{write_back}->() }

sub _view ($self, $view) {
    $view->{write_back} = $self->{write_back} if $self->{write_back};
    return $view;
}

sub _index ($index, $extent) {
    fail(
        sprintf 'expected an index from %d to %d, found %s',
        -$extent,
        $extent - 1,
        $index // 'undef'
    ) if ($index // q{}) !~ /\A-?[0-9]+\z/ || $index < -$extent || $index >= $extent;
    return $index < 0 ? $index + $extent : $index;
}

# The first index, and the one after the last.
sub _bounds ($range, $extent) {
    return [0, $extent] if ($range // q{}) eq 'X';
    my @ends = map { _index($_, $extent) } ref $range eq 'ARRAY' ? @{$range} : $range;
    fail("slice: expected [first, last], found [@ends]")
        if !@ends || @ends > 2 || $ends[0] > $ends[-1];
    return [$ends[0], $ends[-1] + 1];
}

sub _gather ($self, $indices) {
    my $class = ref $self;
    return $self->gather_nd(
        $class->stack(map { $class->array($_, $self->context, 'int64') } @{$indices}));
}

sub slice ($self, @ranges) {
    return $self->SUPER::slice(@ranges)
        if !ref $self || grep { ref eq 'HASH' || (is_name($_) && /^(?:begin|end)$/) } @ranges;
    return $self->_gather($ranges[0]) if ref $ranges[0] eq 'ARRAY' && ref $ranges[0][0];
    my $shape = $self->shape;
    fail("slice: expected a range for each axis of $self, found " . @ranges)
        if !@ranges || @ranges > @{$shape};
    my @bounds = map { _bounds($ranges[$_], $shape->[$_]) } keys @ranges;
    return $self->_view(MXNDArraySlice64($self, @{$bounds[0]})) if @bounds == 1;

    my @box     = (begin => [map { $_->[0] } @bounds], end => [map { $_->[1] } @bounds]);
    my $part    = $self->SUPER::slice(@box);
    my $storage = $part->detach;
    $part->{write_back} = sub { $self->_slice_assign($storage, @box, out => $self) };
    return $part;
}

sub at ($self, @indices) {
    return $self->slice(@indices) if @indices != 1;
    return $self->_view(MXNDArrayAt64($self, _index($indices[0], $self->len)));
}

sub reshape ($self, @given) {
    return $self->SUPER::reshape(@given) if !ref $self;
    @given = [@given] if !grep { ref || is_name($_) } @given;
    my $options = arguments('shape reverse=0', @given);
    return $self->_view(
        MXNDArrayReshape64($self, [as_list($options->{shape})], $options->{reverse}));
}

sub sever ($self) { return $self->copy }

assignable(qw(slice at reshape));

1;
