package AI::Moxie::Util;

use v5.26;
use warnings;
use experimental 'signatures';

# What the other modules share. Private.

use Exporter     qw(import);
use Scalar::Util qw(blessed);
use Symbol       qw(qualify_to_ref);

our @EXPORT_OK = qw(arguments as_code as_list assignable choose fail install instance_of is_name
    overrides write_file);

my $OWN_FILE = qr{ (?: ^ | / ) (?: AI/Moxie | Mouse ) (?: [.]pm | / ) }x;

# Dies at the line of the user's call. Carp would skip the lines of a user's subclass too.
sub fail ($message) {
    my $depth = 0;
    $depth++ while (caller $depth)[1] =~ $OWN_FILE && caller $depth + 1;
    my (undef, $file, $line) = caller $depth;
    die "$message at $file line $line.\n";
}

sub install ($package, %code) {
    *{qualify_to_ref($_, $package)} = $code{$_} for keys %code;
    return;
}

# Lets the results of methods stand on the left of `.=` and `+=`.
sub assignable (@methods) {
    my $package = caller;
    no warnings 'redefine';
    for my $method (@methods) {
        my $code = $package->can($method);
        *{qualify_to_ref($method, $package)} = sub : lvalue { my $result = &{$code}; $result };
    }
    return;
}

sub instance_of ($value, $class) { return !!(blessed $value && $value->isa($class)) }
sub is_name     ($value) { return defined $value && !ref $value && $value =~ /\A[A-Za-z_]\w*\z/ }
sub as_list     ($value) { return ref $value eq 'ARRAY' ? @{$value} : $value // () }

# Gives a list, or in scalar context the one value or a reference to several.
sub outputs (@values) { return wantarray ? @values : @values == 1 ? $values[0] : \@values }

# Whether an object's class has replaced any of these methods of its base.
sub overrides ($object, $base, @methods) {
    return scalar grep { ($object->can($_) // 0) != ($base->can($_) // 0) } @methods;
}

# The file changes at once or not at all.
sub write_file ($path, $bytes) {
    my $partial = "$path.$$.partial";
    open my $file, '>:raw', $partial or fail("cannot write $path: $!");
    return 1 if print({$file} $bytes) && close($file) && rename $partial, $path;
    my $reason = $!;
    unlink $partial;
    return fail("cannot write $path: $reason");
}

# For `use overload '&{}'`.
sub as_code ($self, @) {
    return sub (@arguments) { return $self->call(@arguments) };
}

sub choose ($what, $key, $table) {
    return $table->{$key // q{}} // fail(
        sprintf '%s: expected one of %s, found %s',
        $what,
        join(', ', sort keys %{$table}),
        $key // 'undef'
    );
}

sub _parse_signature ($signature) {
    my %parsed        = (positional => [], required => [], defaults => {});
    my $is_positional = 1;
    for (split q{ }, $signature) {
        if ($_ eq '*') { $is_positional = 0; next }
        if ($_ eq '...') { $parsed{is_open} = 1; next }
        my ($name, $default) = split /=/, $_, 2;
        $parsed{defaults}{$name} = length $default ? $default : undef;
        push @{$parsed{positional}}, $name if $is_positional;
        push @{$parsed{required}},   $name if !defined $default;
    }
    return \%parsed;
}

sub _refuse ($message) {
    my $function = (caller 2)[3] =~ s/.*:://r;
    return fail($function =~ /^[a-z]/ ? "$function: $message" : $message);
}

# Gives a hash of the arguments, which are positional and then pairs or one hash reference. The
# signature is as in Python: 'required optional= size=3 * never_positional= ...', where the dots
# let other names through.
sub arguments ($signature, @given) {
    state %signatures;
    my $parsed   = $signatures{$signature} //= _parse_signature($signature);
    my $defaults = $parsed->{defaults};
    my %values;
    for my $name (@{$parsed->{positional}}) {
        last if !@given || (@given == 1 && ref $given[0] eq 'HASH');
        my $is_pair = @given % 2 == 0 && is_name($given[0]);
        last if $is_pair && exists $defaults->{$given[0]};
        last if $is_pair && $parsed->{is_open} && ref $given[-1] ne 'HASH';
        $values{$name} = shift @given;
    }
    @given = %{$given[0]} if @given == 1 && ref $given[0] eq 'HASH';
    _refuse('expected name => value pairs, found ' . ($given[0] // 'undef') . ' without a value')
        if @given % 2;
    %values = (%values, @given);
    for my $name (grep { !$parsed->{is_open} && !exists $defaults->{$_} } sort keys %values) {
        _refuse("unknown argument $name; expected " . join ', ', sort keys %{$defaults});
    }
    defined $values{$_} or _refuse("the argument $_ is required") for @{$parsed->{required}};
    $values{$_} //= $defaults->{$_} for grep { defined $defaults->{$_} } keys %{$defaults};
    return \%values;
}

1;
