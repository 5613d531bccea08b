package AI::Moxie::RNN::Cell;

use v5.26;
use warnings;
use experimental 'signatures';

# The cells of AI::Moxie::RNN, which documents them.

use AI::Moxie::RNN::Composite;

package AI::Moxie::RNN::Params {

    sub new ($class, @given) {
        return bless {prefix => q{}, %{AI::Moxie::Util::arguments('prefix=', @given)}, named => {}},
            $class;
    }

    sub _params ($self) { return $self->{named} }

    sub get ($self, $name, @options) {
        return $self->{named}{"$self->{prefix}$name"} //=
            AI::Moxie::Symbol->Variable("$self->{prefix}$name", @options);
    }
}

package AI::Moxie::RNN::Cell::Base {
    use AI::Moxie::Util qw(as_code fail instance_of);
    use Mouse;
    use experimental 'signatures';
    use overload '&{}' => \&as_code, fallback => 1;

    extends qw(AI::Moxie::RNN::Unrolling AI::Moxie::Gluon::Object);

    sub prefix ($self) { return $self->{_options}{prefix} // q{} }

    sub params ($self) {
        return $self->{_options}{params} //= AI::Moxie::RNN::Params->new(prefix => $self->prefix);
    }

    sub state_shape ($self) {
        return [map { $_->{shape} } @{$self->state_info}];
    }
    sub _blocks ($self) { return @{$self->{_cells} // []} }

    sub call ($self, @given) { return $self->forward(@given) }

    sub register_child ($self, $cell, $ = undef) {
        fail('expected a cell of mx->rnn, found ' . ($cell // 'undef'))
            if !instance_of($cell, __PACKAGE__);
        push @{$self->{_cells}}, $cell;
        my $theirs = $cell->params->_params;
        @{$self->params->_params}{keys %{$theirs}} = values %{$theirs};
        return;
    }

    for my $method (qw(pack_weights unpack_weights)) {
        AI::Moxie::Util::install(
            __PACKAGE__,
            $method => sub ($self, $arrays) {
                $arrays = $_->$method($arrays) for $self->_blocks;
                return {%{$arrays}};
            }
        );
    }

    no Mouse;
}

# A cell with parameters.
package AI::Moxie::RNN::Cell::Gated {
    use parent -norequire, 'AI::Moxie::RNN::Cell::Base';

    my %GATES =
        (lstm => [qw(_i _f _c _o)], gru => [qw(_r _z _o)], rnn_tanh => [q{}], rnn_relu => [q{}]);

    sub _mode ($self) {
        return $self->{_options}{mode} // lc $self->_kind =~ s/Cell//r =~ s/RNN/rnn_tanh/r;
    }
    sub _gates ($self) { return @{AI::Moxie::Util::choose(mode => $self->_mode, \%GATES)} }
    sub _units ($self) { return $self->{_options}{num_hidden} }

    sub _states ($self, $layout, @shape) {
        return [map { +{shape => [@shape, $self->_units], __layout__ => $layout} }
                1 .. ($self->_mode eq 'lstm' ? 2 : 1)];
    }

    sub _take ($, $arrays, $name) {
        return delete $arrays->{$name}
            // AI::Moxie::Util::fail("expected an array named $name, found none");
    }

    # The names of a matrix or bias, such as i2h_weight, for each gate.
    sub _gate_names ($self, $prefix, $part) {
        return map { $prefix . $part =~ s/(?=_)/$_/r } $self->_gates;
    }
}

package AI::Moxie::RNN::Cell::Step {
    use parent -norequire, 'AI::Moxie::RNN::Cell::Gated';
    use AI::Moxie::Native qw(MoxieLayerCompose MoxieLayerCreate);

    my @PARTS = qw(i2h_weight h2h_weight i2h_bias h2h_bias);

    sub BUILD ($self, $options) {
        $self->{_layer} = MoxieLayerCreate($self->_kind,
            {hidden_size => $self->_units, activation => $options->{activation}});
        $self->params->get(
            i2h_bias => init => AI::Moxie::Initializer->LSTMBias($options->{forget_bias}))
            if $self->_mode eq 'lstm';
        $self->{_variables} = [map { $self->params->get($_) } @PARTS];
        return;
    }

    sub state_info ($self, @) { return $self->_states(NC => 0) }

    sub forward ($self, $input, $states) {
        my ($output, @states) = @{
            MoxieLayerCompose($self->{_layer}, $self->_step_name, [$input, @{$states}],
                $self->{_variables})
        };
        return ($output, \@states);
    }

    sub unpack_weights ($self, $given) {
        my %arrays = %{$given};
        for my $part (@PARTS) {
            my @names = $self->_gate_names($self->prefix, $part);
            @arrays{@names} = AI::Moxie::Util::as_list($self->_take(\%arrays, $self->prefix . $part)
                    ->split(axis => 0, num_outputs => scalar @names));
        }
        return \%arrays;
    }

    sub pack_weights ($self, $given) {
        my %arrays = %{$given};
        for my $part (@PARTS) {
            my @pieces =
                map { $self->_take(\%arrays, $_) } $self->_gate_names($self->prefix, $part);
            $arrays{$self->prefix . $part} = AI::Moxie::NDArray->concatenate(\@pieces);
        }
        return \%arrays;
    }
}

1;
