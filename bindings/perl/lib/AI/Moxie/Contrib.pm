package AI::Moxie::Contrib;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Util qw(install);

for my $part (qw(Contrib LinAlg)) {
    install(
        "AI::Moxie::$part",
        map {
            $_ => sub ($) { return "AI::Moxie::NDArray::$part" }
        } qw(nd ndarray)
    );
    install(
        "AI::Moxie::$part",
        map {
            $_ => sub ($) { return "AI::Moxie::Symbol::$part" }
        } qw(sym symbol)
    );
}

sub autograd ($) { return 'AI::Moxie::AutoGrad' }

1;

__END__

=head1 NAME

AI::Moxie::Contrib - the operators whose names start with _contrib_ or _linalg_

=head1 SYNOPSIS

    mx->contrib->nd->box_iou($a, $b);     # or mx->nd->contrib->box_iou
    mx->linalg->sym->gemm2($a, $b);       # or mx->sym->linalg->gemm2

=cut
