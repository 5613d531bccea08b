package AI::Moxie::Logging;

use v5.26;
use warnings;
use experimental 'signatures';

sub new        ($class, @) { return bless {}, $class }
sub get_logger ($class, @) { return $class->new }

sub info ($, $format, @values) {
    warn +(@values ? sprintf $format, @values : $format) . "\n";
    return;
}

sub debug   ($self, @message) { return $self->info(@message) }
sub warning ($self, @message) { return $self->info(@message) }

1;

__END__

=head1 NAME

AI::Moxie::Logging - where reports of training go

=head1 DESCRIPTION

C<info>, C<debug> and C<warning> take the arguments of C<sprintf>, and C<warn> with one line. They are
methods of the class, and of what C<get_logger> gives. To send a module's lines elsewhere, give it a
C<logger> that has an C<info> method; to catch all of them, set C<$SIG{__WARN__}>.

=cut
