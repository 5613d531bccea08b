package Checks;

# Turns warnings into failures, and exports Test::More with a few more checks.

use v5.26;
use warnings;
use experimental 'signatures';

use Exporter qw(import);
use Test::More;

our @EXPORT = (@Test::More::EXPORT, qw(close_to error_of fails_with holds live_handles));

## no critic (RequireLocalizedPunctuationVars)
$SIG{__WARN__} = sub ($message) { fail("warning: $message") };
## use critic

sub live_handles () { return AI::Moxie->runtime->live_handles }

sub error_of ($code) {
    return eval { $code->(); 1 } ? undef : $@;
}

sub holds ($array, $expected, $name = undef) {
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    return is_deeply($array->aspdl->unpdl, $expected, $name);
}

sub close_to ($found, $expected, $name = undef) {
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    my ($lhs, $rhs) = map { PDL->topdl(ref eq 'AI::Moxie::NDArray' ? $_->aspdl : $_) } $found,
        $expected;
    my $is_close = $lhs->nelem == $rhs->nelem
        && (abs($lhs->flat - $rhs->flat) <= 1e-5 * (1 + abs $rhs->flat))->all;
    return ok($is_close, $name) || diag("found $lhs, expected $rhs");
}

# The error must also name a line of the test.
sub fails_with ($code, $pattern) {
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    my $file = (caller)[1];
    return like(error_of($code), qr/$pattern.* at \Q$file\E line \d+[.]$/s, "fails with $pattern");
}

1;
