package AI::Moxie::Context;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Native qw(MXGetGPUCount);
use AI::Moxie::Util   qw(arguments choose fail install instance_of);
use overload
    '""'     => sub ($self, @) { return "$self->{device_type}($self->{device_id})" },
    '=='     => sub ($self, $other, @) { return "$self" eq $other },
    '!='     => sub ($self, $other, @) { return "$self" ne $other },
    fallback => 1;

my %TYPE_IDS = (cpu => 1, gpu => 2, cpu_pinned => 3, cpu_shared => 5);
my %TYPES    = reverse %TYPE_IDS;

sub new ($class, @given) {
    my $self = arguments('device_type=cpu device_id=0', @given);
    $self = {%{$self->{device_type}}} if instance_of($self->{device_type}, __PACKAGE__);
    choose('device_type', $self->{device_type}, \%TYPE_IDS);
    return bless $self, __PACKAGE__;
}

for my $type (qw(cpu cpu_pinned gpu)) {
    install(__PACKAGE__,
        $type =>
            sub ($, @given) { return __PACKAGE__->new($type, %{arguments('device_id=0', @given)}) }
    );
}

sub num_gpus ($)              { return MXGetGPUCount() }
sub current_context ($)       { return $AI::Moxie::Context //= __PACKAGE__->cpu }
sub current_ctx ($)           { return __PACKAGE__->current_context }
sub set_current ($, $context) { return $AI::Moxie::Context = $context }

sub device_type    ($self) { return $self->{device_type} }
sub device_id      ($self) { return $self->{device_id} }
sub device_type_id ($self) { return $TYPE_IDS{$self->{device_type}} }

sub _from_ids ($, $type, $id) { return __PACKAGE__->new($TYPES{$type}, $id) }

# The two numbers of a context, or of the current one, as the library takes them.
sub _ids ($, $context) {
    $context //= __PACKAGE__->current_context;
    fail("ctx: expected a context such as mx->cpu, found $context")
        if !instance_of($context, __PACKAGE__);
    return ($context->device_type_id, $context->device_id);
}

1;

__END__

=head1 NAME

AI::Moxie::Context - a device

=head1 SYNOPSIS

    my $x = mx->nd->zeros([2, 3], ctx => mx->cpu(1));
    local $mx::Context = mx->cpu(1);    # the default until the end of the block

=head1 METHODS

=over

=item cpu($id = 0), cpu_pinned($id = 0), gpu($id = 0), new(device_type => 'cpu', device_id => 0)

Contexts print as C<cpu(0)>, and compare with C<==> and C<eq>.

=item device_type, device_type_id, device_id

=item current_context, current_ctx, set_current($context)

The context of new arrays.

=item num_gpus

=back

=cut
