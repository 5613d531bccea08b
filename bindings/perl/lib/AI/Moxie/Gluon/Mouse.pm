package AI::Moxie::Gluon::Mouse;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Gluon ();
use Mouse            ();
use Mouse::Exporter;

Mouse::Exporter->setup_import_methods(
    as_is => [
        qw(has), \&Scalar::Util::blessed, \&Carp::confess,
        map { Mouse->can($_) } qw(extends with before after around override super augment inner)
    ]
);

sub init_meta ($, @given) { return Mouse->init_meta(@given) }

sub has ($names, %options) {
    for my $name (ref $names ? @{$names} : $names) {
        my $trigger = sub ($self, $value, @before) {
            $self->_assigned($name =~ s/^[+]//r, $value) if $self->isa('AI::Moxie::Gluon::Block');
            return $options{trigger} && $options{trigger}->($self, $value, @before);
        };
        scalar(caller)->meta->add_attribute($name, %options, trigger => $trigger);
    }
    return;
}

1;

__END__

=head1 NAME

AI::Moxie::Gluon::Mouse - Mouse, for subclasses of blocks

=head1 SYNOPSIS

    package Net {
        use AI::Moxie::Gluon::Mouse;
        extends 'AI::Moxie::Gluon::HybridBlock';
        has units => (is => 'ro', default => 10);

        sub python_constructor_arguments { return ['units'] }
    }

=head1 DESCRIPTION

Exports what L<Mouse> does. A block or a parameter that is stored in an attribute declared with this
C<has> becomes a child or a parameter of the block. C<python_constructor_arguments> lists the
attributes that C<new> also takes by position.

=cut
