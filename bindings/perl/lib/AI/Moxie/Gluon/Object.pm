package AI::Moxie::Gluon::Object;

use v5.26;
use warnings;
use experimental 'signatures';

# The base of blocks, cells and data sets, whose constructors take arguments by position too. Private.

use AI::Moxie::Util qw(arguments install);
use List::Util      qw(pairs);
use Mouse;
use experimental 'signatures';

sub python_constructor_arguments ($) { return [] }

# Signatures are those of AI::Moxie::Util's `arguments`. A user's class also takes its attributes.
sub _optional (@names) {
    return join q{ }, map { "$_=" } @names;
}

sub _named ($class) {
    return _optional(qw(prefix params), map { $_->name } $class->meta->get_all_attributes) . ' ...';
}

sub _signature ($class) {
    return _optional(@{$class->python_constructor_arguments}) . ' * ' . _named($class);
}

sub BUILDARGS ($class, @given) {
    my $options = arguments($class->_signature, @given);
    return {map { $_ => $options->{$_} } grep { defined $options->{$_} } keys %{$options}};
}

sub BUILD ($self, $options) { return $self->{_options} = $options }

# Makes NAMESPACE->Name(...) a constructor. In `NAMESPACE::Name->new` Perl calls it too, with nothing.
sub _export ($namespace, $name, $class) {
    return install(
        $namespace,
        $name => sub ($invocant = undef, @given) {
            return $class if !$invocant || (!@given && $class->can('imports'));
            return $class->new(@given);
        }
    );
}

# Each row is Name => signature. It makes the class NAMESPACE::Name, and its constructor.
sub _define ($namespace, $bases, @rows) {
    for my $row (pairs @rows) {
        my ($name, $signature) = @{$row};
        my $class = "${namespace}::$name";
        Mouse::Meta::Class->initialize($class)->superclasses(@{$bases});
        install(
            $class,
            _kind         => sub ($) { return $name },
            _option_names => sub ($) { return $signature =~ /(?:^|\s)(\w+)/g },
            _signature    => sub ($made) {
                return $made eq $class ? $signature : "$signature * " . _named($made);
            }
        );
        _export($namespace, $name, $class);
    }
    return;
}

no Mouse;

1;
