package AI::Moxie::RNN::Composite;

use v5.26;
use warnings;
use experimental 'signatures';

# The cells that are made of other cells, for Gluon and for AI::Moxie::RNN alike. Private.

use AI::Moxie::Gluon::Object;
use AI::Moxie::RNN::Unrolling;
use AI::Moxie::Util qw(fail);

# Makes the classes of a namespace, on its base class.
sub _define ($namespace, $base, $dropout_signature) {
    my %signatures = (
        SequentialRNNCell => 'prefix= params=',
        BidirectionalCell => 'l_cell r_cell * output_prefix=bi_ prefix= params=',
        DropoutCell       => $dropout_signature,
        ResidualCell      => 'base_cell',
        ZoneoutCell       => 'base_cell zoneout_outputs=0 zoneout_states=0',
    );
    for my $name (keys %signatures) {
        AI::Moxie::Gluon::Object::_define(
            $namespace,
            [__PACKAGE__ . "::$name", __PACKAGE__, $base],
            $name => $signatures{$name}
        );
    }
    return;
}

sub BUILD ($self, $options) {
    $self->register_child($options->{$_}, $_)
        for grep { $options->{$_} } qw(base_cell l_cell r_cell);
    return;
}

sub state_info ($self, @given) {
    return [map { @{$_->state_info(@given)} } $self->_blocks];
}

sub begin_state ($self, @given) {
    return [map { @{$_->begin_state(@given)} } $self->_blocks];
}

# Each child, with its share of the states.
sub _shares ($self, $states) {
    my @left   = @{$states};
    my @shares = map { [$_, [splice @left, 0, scalar @{$_->state_info}]] } $self->_blocks;
    my $count  = @{$self->state_info};
    return @{$states} == $count ? @shares : fail("expected $count states, found " . @{$states});
}

sub _unroll_child ($, $run, $inputs, $cell, $states) {
    return $cell->unroll(
        $run->{length},
        inputs      => $inputs,
        begin_state => $states,
        map { $_ => $run->{$_} } grep { $run->{$_} } qw(layout valid_length)
    );
}

package AI::Moxie::RNN::Composite::SequentialRNNCell {
    sub add ($self, $cell)  { return $self->register_child($cell) }
    sub len ($self)         { return scalar(() = $self->_blocks) }
    sub at  ($self, $index) { return ($self->_blocks)[$index] }

    sub _chain ($self, $value, $states, $apply) {
        my @next;
        for my $share ($self->_shares($states)) {
            ($value, my $own) = $apply->($value, @{$share});
            push @next, @{$own};
        }
        return ($value, \@next);
    }

    sub forward ($self, $input, $states) {
        return $self->_chain($input, $states,
            sub ($value, $cell, $own) { return $cell->call($value, $own) });
    }

    sub _unroll ($self, $run, $inputs, $states) {
        return $self->_chain($inputs, $states,
            sub (@given) { return $self->_unroll_child($run, @given) });
    }
}

package AI::Moxie::RNN::Composite::BidirectionalCell {

    sub forward (@) {
        return AI::Moxie::Util::fail('a BidirectionalCell cannot take one step; use unroll');
    }

    sub _reversed ($self, $run, $sequence) {
        my $steps = $self->_steps($run, $sequence);
        return [reverse @{$steps}] if !$run->{valid_length};
        return $self->_steps({%{$run}, axis => 0},
            $self->_by_length($run, SequenceReverse => $steps, 0));
    }

    sub _unroll ($self, $run, $inputs, $states) {
        my ($left, $right) = $self->_shares($states);
        my $steps = $self->_steps($run, $inputs);
        my ($onward, $left_states) = $self->_unroll_child($run, $steps, @{$left});
        my ($backward, $right_states) =
            $self->_unroll_child($run, $self->_reversed($run, $steps), @{$right});
        ($onward, $backward) = ($self->_steps($run, $onward), $self->_reversed($run, $backward));
        my $prefix = $self->{_options}{output_prefix};
        my @outputs =
            map { $onward->[$_]->concat($backward->[$_], dim => 1, name => "${prefix}t$_") }
            keys @{$steps};
        return (\@outputs,
            $self->isa('AI::Moxie::Gluon::Block')
            ? [@{$left_states}, @{$right_states}]
            : [$left_states,    $right_states]);
    }
}

package AI::Moxie::RNN::Composite::DropoutCell {

    sub forward ($self, $input, $states) {
        my $options = $self->{_options};
        my $rate    = $options->{rate} // $options->{dropout};
        return ($rate ? $input->Dropout(p => $rate, axes => $options->{axes}) : $input, $states);
    }

    sub _unroll ($self, $run, $inputs, $states) {
        return
            ref $inputs eq 'ARRAY'
            ? $self->AI::Moxie::RNN::Unrolling::_unroll($run, $inputs, $states)
            : $self->forward($inputs, $states);
    }
}

package AI::Moxie::RNN::Composite::ResidualCell {

    sub _sum ($output, $input) {
        return $output->elemwise_add($input,
            $output->isa('AI::Moxie::Symbol') ? (name => $output->name . '_plus_residual') : ());
    }

    sub forward ($self, $input, $states) {
        (my $output, $states) = $self->{_options}{base_cell}->call($input, $states);
        return (_sum($output, $input), $states);
    }

    sub _unroll ($self, $run, $inputs, $states) {
        (my $outputs, $states) =
            $self->_unroll_child($run, $inputs, $self->{_options}{base_cell}, $states);
        return (_sum($outputs, $self->_merged($run, $inputs)), $states) if ref $outputs ne 'ARRAY';
        my $steps = $self->_steps($run, $inputs);
        return ([map { _sum($outputs->[$_], $steps->[$_]) } keys @{$steps}], $states);
    }
}

package AI::Moxie::RNN::Composite::ZoneoutCell {

    sub _mix ($rate, $new, $old) {
        return $rate
            ? $new->ones_like->Dropout(p => $rate)->where($new, $old // $new->zeros_like)
            : $new;
    }

    sub forward ($self, $input, $states) {
        my $options = $self->{_options};
        my ($output, $next) = $options->{base_cell}->call($input, $states);
        $self->{_last_output} = _mix($options->{zoneout_outputs}, $output, $self->{_last_output});
        return ($self->{_last_output},
            [map { _mix($options->{zoneout_states}, $next->[$_], $states->[$_]) } keys @{$next}]);
    }
}

1;
