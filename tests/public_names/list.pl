use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie;
use File::Find   qw(find);
use Module::Load qw(load);
use Sub::Util    qw(subname);
use Symbol       qw(qualify_to_ref);

my $INTERNAL = qr/^AI::Moxie::(?:Native|Util|NDArray::Convert|Gluon::Builtin)/;

sub list_names ($package) {
    for my $name (grep { /^[[:alpha:]]/ } keys *{qualify_to_ref("${package}::")}->%*) {
        if ($name =~ s/::$//) {
            list_names("${package}::$name") if "${package}::$name" !~ $INTERNAL;
        }
        elsif (my $code = *{qualify_to_ref($name, $package)}{CODE}) {
            my $origin      = subname($code);
            my $is_imported = $origin =~ /::\Q$name\E$/ && $origin ne "${package}::$name";
            say "${package}::$name" if !$is_imported;
        }
    }
    return;
}

my $root = $INC{'AI/Moxie.pm'} =~ s{AI/Moxie[.]pm$}{}r;
my @files;
find(sub { push @files, substr $File::Find::name, length $root if /[.]pm$/ }, "${root}AI/Moxie");
load $_ for sort @files;
list_names('AI::Moxie');
