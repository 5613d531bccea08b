package AI::Moxie::Gluon::SymbolBlock;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Gluon::Builtin;
use AI::Moxie::Native qw(MoxieLayerCreateFromSymbol);
use AI::Moxie::Util   qw(arguments as_list);
use Mouse;
use experimental 'signatures';

extends qw(AI::Moxie::Gluon::Builtin AI::Moxie::Gluon::HybridBlock);

sub _signature ($) { return 'outputs inputs params=' }
sub _node_name ($) { return q{} }

# The parameters keep the names of their variables, in any scope.
sub _create_layer ($self, $options) {
    $self->{_prefix} = q{};
    $self->{_params} = AI::Moxie::Gluon::ParameterDict->new(shared => $options->{params});
    my @names = map { @{$_->list_outputs} } as_list($options->{inputs});
    return MoxieLayerCreateFromSymbol(AI::Moxie::Symbol->Group($options->{outputs}), \@names);
}

sub load_parameters ($self, $path, @given) {
    return $self->params->_load_into($self->_layer, $path,
        arguments('ctx= allow_missing= ignore_extra=', @given));
}

sub imports ($, @given) {
    my $options = arguments('symbol_file input_names param_file= ctx=', @given);
    my $self    = __PACKAGE__->new(AI::Moxie::Symbol->load($options->{symbol_file}),
        [map { AI::Moxie::Symbol->Variable($_) } as_list($options->{input_names})]);
    $self->load_parameters($options->{param_file}, ctx => $options->{ctx})
        if defined $options->{param_file};
    return $self;
}

no Mouse;

1;

__END__

=head1 NAME

AI::Moxie::Gluon::SymbolBlock - a symbol as a block

=head1 SYNOPSIS

    my $net = gluon->SymbolBlock->imports('net-symbol.json', 'data', 'net-0000.params');

=head1 DESCRIPTION

A L<AI::Moxie::Gluon::HybridBlock> that is compiled from the start. Every variable that is not an input
becomes a parameter of the same name.

=head1 METHODS

=over

=item new($outputs, $inputs, params =>)

Each of the first two is a symbol or a list of them.

=item imports($symbol_file, $input_names, $param_file, ctx =>)

=back

=cut
