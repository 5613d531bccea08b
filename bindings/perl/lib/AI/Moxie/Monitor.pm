package AI::Moxie::Monitor;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Logging;
use AI::Moxie::Util qw(arguments as_list);
use Scalar::Util    qw(weaken);

sub Monitor ($, @given) { return __PACKAGE__->new(@given) }

sub new ($class, @given) {
    my $self = arguments('interval stat_func= pattern=.* sort=0', @given);
    $self->{stat_func} //= sub ($array) { return $array->norm / sqrt $array->size };
    return bless {%{$self}, step => 0, queue => [], watched => []}, $class;
}

sub _note ($self, $name, $array) {
    return if !$self->{is_active} || $name !~ /^(?:$self->{pattern})/;
    my $text = join "\t",
        map { ref ? $_->aspdl->flat->list : $_ } as_list($self->{stat_func}->($array));
    return push @{$self->{queue}}, [$self->{step}, $name, $text];
}

sub install ($self, $watched) {
    push @{$self->{watched}}, $watched;
    weaken $self;
    return $watched->can('arg_dict')
        && $watched->set_monitor_callback(sub (@output) {
        $self && $self->_note(@output);
        });
}

sub tic ($self) {
    @{$self}{qw(is_active queue)} = (1, []) if $self->{step}++ % $self->{interval} == 0;
    return;
}

sub _arrays_of ($watched) {
    return (%{$watched->arg_dict}, %{$watched->aux_dict}) if $watched->can('arg_dict');
    my ($names, $outputs) = ($watched->output_names, $watched->get_outputs);
    return ((map { %{$_} } $watched->get_params),
        map { $names->[$_] => $outputs->[$_] } keys @{$names});
}

sub toc ($self) {
    return [] if !$self->{is_active};
    for my $arrays (map { +{_arrays_of($_)} } @{$self->{watched}}) {
        $self->_note($_, $arrays->{$_}) for sort keys %{$arrays};
    }
    $self->{is_active} = 0;
    return $self->{sort} ? [sort { $a->[1] cmp $b->[1] } @{$self->{queue}}] : $self->{queue};
}

sub toc_print ($self) {
    AI::Moxie::Logging->info('Batch: %7d %30s %s', @{$_}) for @{$self->toc};
    return;
}

sub _batch_callback ($self, $module) {
    $self->install($module) if !grep { $_ == $module } @{$self->{watched}};
    return sub ($) { $self->tic; return $self->toc_print };
}

1;

__END__

=head1 NAME

AI::Moxie::Monitor - statistics of arrays during training

=head1 METHODS

=over

=item mx->Monitor($interval, stat_func =>, pattern => '.*', sort => 0)

The function takes an array, and by default gives the root of its mean square.

=item install($executor_or_module)

Of an executor it sees every argument, state and operator's output. Of a module it sees the parameters
and the outputs. C<fit> takes a C<monitor> too.

=item tic, toc, toc_print

Call the first before a batch, and another after it. At every interval, C<toc> gives a reference to a
list of C<[$step, $name, $text]>.

=back

=cut
