package AI::Moxie::Symbol::NameManager;

use v5.26;
use warnings;
use experimental 'signatures';

# The scopes in which symbols are made. AI::Moxie::Symbol documents them.

use AI::Moxie::Util qw(arguments);

sub new ($class) { return bless {}, $class }
sub current ($)  { return $AI::Moxie::NameManager //= __PACKAGE__->new }
sub set_current ($, $manager) { return $AI::Moxie::NameManager = $manager }
sub Prefix      ($, @given)   { return AI::Moxie::Symbol::Prefix->new(@given) }

sub get ($self, $name, $hint) {
    return ($self->{prefix} // q{}) . ($name // $hint . $self->{counter}{$hint}++);
}

package AI::Moxie::Symbol::Prefix {
    use parent -norequire, 'AI::Moxie::Symbol::NameManager';

    sub new ($class, @given) { return bless AI::Moxie::Util::arguments('prefix', @given), $class }
}

package AI::Moxie::Symbol::AttrScope {
    sub current ($)                      { return $AI::Moxie::AttrScope //= bless {}, __PACKAGE__ }
    sub get ($self, $attributes = undef) { return {%{$self}, %{$attributes // {}}} }

    sub new ($class, @given) {
        my $attributes = AI::Moxie::Util::arguments('...', @given);
        return
            bless $class->current->get(ref $attributes->{attr} ? $attributes->{attr} : $attributes),
            $class;
    }
}

1;
