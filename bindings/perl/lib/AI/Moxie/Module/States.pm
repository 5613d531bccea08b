package AI::Moxie::Module::States;

use v5.26;
use warnings;
use experimental 'signatures';

# The methods of AI::Moxie::Module that concern its states: inputs that the module keeps, and that
# the library takes as further data.

use AI::Moxie::NDArray;
use AI::Moxie::Util qw(arguments as_list fail);

sub _states ($self) { return @{$self->{states} // []} }

# A state keeps its values for as long as it keeps its shape.
sub _allocate_states ($self) {
    my @names = @{$self->state_names} or return;
    my ($shapes) = $self->symbol->infer_shape_partial({map { @{$_} } $self->_inputs});
    my %shapes;
    @shapes{@{$self->symbol->list_arguments}} = @{$shapes};
    for my $index (keys @names) {
        my ($name, $before) = ($names[$index], $self->{states}[$index]);
        my $shape = $shapes{$name} // fail("state_names: the symbol has no variable $name");
        fail("the shapes given do not settle that of the state $name")
            if !@{$shape} || grep { $_ <= 0 } @{$shape};
        next if $before && "@{$before->shape}" eq "@{$shape}";
        $self->{states}[$index] = AI::Moxie::NDArray->zeros($shape, undef,
            $self->data_shapes->[0]->dtype =~ s/^(?!float).*/float32/r);
    }
    return;
}

sub get_states ($self, @given) { return $self->_per_device([$self->_bound->_states], @given) }

sub set_states ($self, @given) {
    my ($sources, $value) = @{arguments('states= value=', @given)}{qw(states value)};
    fail('set_states: expected either states or a value') if defined $sources == defined $value;
    my @states  = $self->_bound->_states;
    my @sources = defined $value ? ($value) x @states : map { as_list($_) } as_list($sources);
    fail('set_states: expected ' . @states . ' states, found ' . @sources) if @sources != @states;
    $states[$_]->set($sources[$_]) for keys @states;
    return;
}

1;
