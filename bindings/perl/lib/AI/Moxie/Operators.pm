package AI::Moxie::Operators;

use v5.26;
use warnings;
use experimental 'signatures';

# The library's operators as methods, and what arrays and symbols have in common. Private.

use AI::Moxie::Registry;
use AI::Moxie::Util qw(fail install is_name);
use Scalar::Util    qw(blessed);

use overload
    'neg'  => sub ($self, @) { return $self * -1 },
    'bool' =>
    sub ($self, @) { return !$self->{is_comparison} || $self->size != 1 || $self->asscalar },
    '='      => sub ($self, @) { return $self },
    fallback => 1;

for my $name (qw(abs cos exp log sin sqrt)) {
    overload->import($name => sub ($self, @) { return $self->$name });
}

my %OPERATORS;
for my $operator (@{AI::Moxie::Registry::operators()}) {
    $OPERATORS{$_} = $operator for @{$operator->{names}};
}

# Method => Perl's operator, and the X of broadcast_X, of _X and _X_scalar, and of the _X_scalar
# that has the number on the left.
our %ARITHMETIC = (
    add           => [qw(+  add           plus          plus)],
    subtract      => [qw(-  sub           minus         rminus)],
    multiply      => [qw(*  mul           mul           mul)],
    divide        => [qw(/  div           div           rdiv)],
    modulo        => [qw(%  mod           mod           rmod)],
    power         => [qw(** power         power         rpower)],
    equal         => [qw(== equal         equal         equal)],
    not_equal     => [qw(!= not_equal     not_equal     not_equal)],
    greater       => [qw(>  greater       greater       lesser)],
    greater_equal => [qw(>= greater_equal greater_equal lesser_equal)],
    lesser        => [qw(<  lesser        lesser        greater)],
    lesser_equal  => [qw(<= lesser_equal  lesser_equal  greater_equal)],
    map { $_ => [undef, ($_) x 3] } qw(maximum minimum hypot logical_and logical_or logical_xor),
);

sub _is_tensor ($value) { return blessed $value && $value->isa(__PACKAGE__) }

sub _arithmetic ($class, $method, $lhs, $rhs, @options) {
    my (undef, $broadcast, $plain, $reversed) = @{$ARITHMETIC{$method}};
    ($lhs, $rhs, $plain) = ($rhs, $lhs, $reversed) if !_is_tensor($lhs) && _is_tensor($rhs);
    fail("$method: expected an array or a symbol among the operands") if !_is_tensor($lhs);
    return $lhs->_invoke("_${plain}_scalar", [$lhs], {scalar => $rhs // 'undef', @options})
        if !ref $rhs;
    my $operator = $lhs->isa('AI::Moxie::Symbol') ? "_$plain" : "broadcast_$broadcast";
    return $lhs->_invoke($operator, [$lhs, $lhs->_operand($rhs)], {@options});
}

# Whether an argument opens the pairs. An unknown word may be the value of the next attribute.
sub _opens_pairs ($operator, $word, $attribute) {
    return 0 if !is_name($word);
    return 1 if !grep { $_ eq ($attribute // q{}) } @{$operator->{texts}};
    return $word =~ /^(?:name|attr|out|__\w+__)$/
        || grep { $_ eq $word } @{$operator->{inputs}}, @{$operator->{attributes}};
}

# Sorts a call's arguments into inputs and options.
sub _parse ($name, @given) {
    my $operator   = $OPERATORS{$name};
    my @attributes = @{$operator->{attributes}};
    my (@inputs, %options);
    while (@given && !(@given == 1 && ref $given[0] eq 'HASH')) {
        last if @given % 2 == 0 && _opens_pairs($operator, $given[0], $attributes[0]);
        my $value = shift @given;
        if (_is_tensor($value))                               { push @inputs, $value;    next }
        if (ref $value eq 'ARRAY' && _is_tensor($value->[0])) { push @inputs, @{$value}; next }
        next if !defined $value && !%options && @inputs < @{$operator->{inputs}};
        fail("$name: expected an input or name => value, found " . ($value // 'undef'))
            if !@attributes;
        $options{shift @attributes} = $value;
    }
    return (\@inputs, {%options, @given == 1 ? %{$given[0]} : @given});
}

# Calls an operator with arguments as users give them.
sub _operate ($invocant, $name, @given) {
    my ($inputs, $options) = _parse($name, ref $invocant ? $invocant : (), @given);
    my $operator = $OPERATORS{$name};
    my (@names, @named);
    my %is_input = map { $_ => 1 } @{$operator->{inputs}};
    my @others =
        sort grep { !$is_input{$_} && $_ ne 'out' && _is_tensor($options->{$_}) } keys %{$options};
    for my $key (@{$operator->{inputs}}, @others) {
        my $value = delete $options->{$key} // next;
        if (ref $value eq 'ARRAY' || ($operator->{count} && $is_input{$key})) {
            push @{$inputs}, AI::Moxie::Util::as_list($value);
            next;
        }
        fail("$name: the input $key is given twice")
            if grep { $_ eq $key } map { $operator->{inputs}[$_] // () } keys @{$inputs};
        push @names, $key;
        push @named, $value;
    }
    # Undef asks for the default, unless there is none.
    $options->{$_} //= 'None' for grep { exists $options->{$_} } @{$operator->{required}};
    $options->{$operator->{count}} //= @{$inputs} + @named if $operator->{count};
    return $invocant->_invoke($name, [@{$inputs}, @named],
        $options, @names ? [(map { $operator->{inputs}[$_] } 0 .. $#{$inputs}), @names] : undef);
}

sub _takes ($name, $attribute) {
    return scalar grep { $_ eq $attribute } @{$OPERATORS{$name}{attributes}};
}

# Makes PACKAGE::Contrib and the like, whose methods are the operators with a prefix.
sub _define_namespaces ($package) {
    my %prefixes =
        (Contrib => '_contrib_', Image => '_image_', LinAlg => '_linalg_', Sparse => '_sparse_');
    for my $part (keys %prefixes) {
        for my $name (grep { /^$prefixes{$part}/ } keys %OPERATORS) {
            install(
                "${package}::$part",
                substr($name, length $prefixes{$part}),
                sub ($, @given) { return $package->_operate($name, @given) }
            );
        }
    }
    for my $part ('Random', keys %prefixes) {
        install($package, lc $part => sub ($) { return "${package}::$part" });
    }
    return;
}

for my $name (keys %OPERATORS) {
    install(__PACKAGE__,
        $name => sub ($invocant, @given) { return $invocant->_operate($name, @given) });
}

for my $method (keys %ARITHMETIC) {
    install(
        __PACKAGE__,
        $method => sub ($invocant, @operands) {
            unshift @operands, $invocant if ref $invocant;
            fail("$method: expected two operands") if @operands < 2;
            return $invocant->_arithmetic($method, @operands);
        }
    );
    my $sign = $ARITHMETIC{$method}[0] // next;
    overload->import(
        $sign => sub ($self, $other, $swapped) {
            my $result = $self->_arithmetic($method, $swapped ? ($other, $self) : ($self, $other));
            $result->{is_comparison} = $sign =~ /[<=>]/ && $result->isa('AI::Moxie::NDArray');
            return $result;
        }
    );
}
install(__PACKAGE__, pow => \&power, true_divide => \&divide);

1;
