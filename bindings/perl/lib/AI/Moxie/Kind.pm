package AI::Moxie::Kind;

use v5.26;
use warnings;
use experimental 'signatures';

# An optimizer, schedule, initializer or metric: the name of a kind that the library has, with
# options; or else a user's subclass. Private.

use AI::Moxie::Util qw(arguments choose fail install instance_of);
use Mouse;
use experimental 'signatures';

has options => (is => 'ro', default => sub { {} });

my %REGISTERED;

sub _kind ($)      { return undef }
sub _signature ($) { return '...' }

# Arguments that are not attributes are for the library.
sub BUILDARGS ($class, @given) {
    my $options = arguments($class->_signature, @given);
    my @own     = grep { $class->meta->find_attribute_by_name($_) } keys %{$options};
    my %own     = map  { $_ => delete $options->{$_} } @own;
    return {(map { $_ => $own{$_} } grep { defined $own{$_} } @own), options => $options};
}

# Each row is Name => [kind, signature, other names]. It makes the class AI::Moxie::Name, which has
# an accessor for each option, and the method Name of the namespace.
sub _define ($base, $namespace, %rows) {
    for my $name (keys %rows) {
        my ($kind, $signature, @aliases) = @{$rows{$name}};
        my $class = "AI::Moxie::$name";
        Mouse::Meta::Class->initialize($class)->superclasses($base) if !$class->isa($base);
        install(
            $class,
            _kind      => sub ($) { return $kind },
            _signature => sub ($) { return $signature }
        );
        $class->_define_options(grep { !$class->can($_) } $signature =~ /(?:^|\s)(\w+)/g);
        install($namespace, $name => sub ($, @given) { return $class->new(@given) });
        $REGISTERED{$base->_family}{lc $_} = $class for $name, $kind // (), @aliases;
    }
    return;
}

sub _define_options ($class, @names) {
    for my $name (@names) {
        install(
            $class,
            $name => sub ($self, @value) {
                fail("$name cannot change once the " . $self->_family . ' is in use')
                    if @value && $self->{native};
                ($self->{options}{$name}) = @value if @value;
                return $self->{options}{$name};
            }
        );
    }
    return;
}

sub register ($class, $name = $class =~ s/.*:://r) {
    $REGISTERED{$class->_family}{lc $name} = $class;
    return;
}

sub create ($class, $name, @given) {
    return $name if instance_of($name, __PACKAGE__) && $name->_family eq $class->_family;
    return choose($class->_family, defined $name ? lc $name : undef, $REGISTERED{$class->_family})
        ->new(@given);
}

1;
