package AI::Moxie::Visualization;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::NS;
use AI::Moxie::Native qw(MoxieSymbolToDot MoxieSymbolToTable);
use AI::Moxie::Util   qw(arguments fail install);

sub _inputs ($shapes) { return ([keys %{$shapes // {}}], [values %{$shapes // {}}]) }

sub print_summary ($, $symbol, $shapes = undef, @rest) {
    $shapes = shift @rest if ($shapes // q{}) eq 'shape';
    return print MoxieSymbolToTable($symbol, _inputs($shapes));
}

sub plot_network ($, $symbol, @given) {
    my $options = arguments('* title=plot shape= node_attrs= hide_weights=1 save_format=', @given);
    my %nodes =
        map { ("node.$_" => $options->{node_attrs}{$_}) } keys %{$options->{node_attrs} // {}};
    my $dot = MoxieSymbolToDot(
        $symbol,
        _inputs($options->{shape}),
        {%{$options}{qw(title hide_weights)}, %nodes}
    );
    return bless {dot => $dot}, 'AI::Moxie::Visualization::Graph';
}

sub _render ($graph, $format) {
    require File::Temp;
    my $source = File::Temp->new;
    print {$source} $graph->{dot} and close $source or fail("cannot write $source: $!");
    no warnings 'exec';
    open my $pipe, '-|:raw', 'dot', "-T$format", "$source" or fail("cannot run Graphviz's dot: $!");
    my $picture = do { local $/ = undef; <$pipe> };
    close $pipe or fail("Graphviz's dot failed to draw $format");
    return $picture;
}

install(
    'AI::Moxie::Visualization::Graph',
    graph => sub ($self) { return $self },
    map {
        $_ => sub ($self) { return $self->{dot} }
    } qw(as_debug as_dot as_text as_canon)
);

for my $format (qw(png svg pdf ps gif jpeg)) {
    install(
        'AI::Moxie::Visualization::Graph',
        "as_$format" => sub ($self, $path = undef) {
            my $picture = _render($self, $format);
            AI::Moxie::Util::write_file($path, $picture) if defined $path;
            return $picture;
        }
    );
}

1;

__END__

=head1 NAME

AI::Moxie::Visualization - tables and pictures of symbols

=head1 METHODS OF mx->viz

=over

=item print_summary($symbol, {data => $shape})

Prints each layer with its shape and its number of parameters.

=item plot_network($symbol, shape => {...}, title => 'plot', node_attrs => {...}, hide_weights => 1)

C<< ->graph->as_dot >> of the result is text for Graphviz. C<as_png>, C<as_svg>, C<as_pdf>, C<as_ps>,
C<as_gif> and C<as_jpeg> run its program C<dot>, return the picture, and save it if given a path.

=back

=cut
