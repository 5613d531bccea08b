package AI::Moxie::RunTime;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Native qw(MXListFeatures MoxieGetLiveBytes MoxieGetLiveHandles);
use AI::Moxie::Util   qw(choose);

sub Features ($class) { return bless {}, $class }

sub feature_list ($) {
    return {map { @{$_} } @{MXListFeatures()}};
}
sub features   ($self)        { return $self->feature_list }
sub is_enabled ($self, $name) { return choose('feature', uc $name, $self->feature_list) }
sub live_bytes ($)   { return MoxieGetLiveBytes() }
sub live_handles ($) { return MoxieGetLiveHandles() }

1;

__END__

=head1 NAME

AI::Moxie::RunTime - what the library has, and what it holds

=head1 METHODS OF mx->runtime

=over

=item feature_list, Features->features, Features->is_enabled($name)

A hash reference that says which features, such as C<CUDA>, the library was built with.

=item live_bytes, live_handles

The library's memory and objects that are in use.

=back

=cut
