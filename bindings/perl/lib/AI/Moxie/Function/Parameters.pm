package AI::Moxie::Function::Parameters;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Types;
use Function::Parameters ();

sub _type ($name, @) {
    return Mouse::Util::TypeConstraints::find_or_create_isa_type_constraint($name);
}

sub import (@) {
    my %common = (runtime => 1, reify_type => \&_type);
    return Function::Parameters->import({
        func   => {defaults => 'function_strict', %common},
        method => {defaults => 'method_strict',   %common}
    });
}

1;

__END__

=head1 NAME

AI::Moxie::Function::Parameters - the keywords method and func

=head1 SYNOPSIS

    use AI::Moxie::Function::Parameters;

    func area(Shape $shape, Num :$scale = 1) { ... }
    method next() { ... }

=head1 DESCRIPTION

L<Function::Parameters>, with checked arguments and the types of L<Mouse> and L<AI::Moxie::Types>.

=cut
