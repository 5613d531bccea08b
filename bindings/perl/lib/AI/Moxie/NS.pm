package AI::Moxie::NS;

use v5.26;
use warnings;
use experimental 'signatures';

# Lets users import a package under a short name: use AI::Moxie::NDArray 'nd'.

use AI::Moxie::Util qw(install);
use Symbol          qw(qualify_to_ref);

my @SCOPES = qw(AttrScope Context NameManager);

# The name is a package too, so that `mx->nd` works in the other packages of a script.
sub _alias ($package, $name) {
    @{*{qualify_to_ref("${name}::ISA")}} = ($package);
    return if $package ne 'AI::Moxie';
    *{qualify_to_ref("${name}::$_")} = *{qualify_to_ref("AI::Moxie::$_")} for @SCOPES;
    return;
}

sub import (@) {
    my $package = caller;
    my $import  = sub ($, @names) {
        for my $name (@names) {
            _alias($package, $name);
            install(scalar caller, $name => sub (@) { return $package });
        }
    };
    return install($package, import => $import);
}

1;
