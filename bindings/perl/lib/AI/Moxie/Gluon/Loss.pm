package AI::Moxie::Gluon::Loss;

use v5.26;
use warnings;
use experimental 'signatures';

use AI::Moxie::Gluon::Builtin;
use AI::Moxie::NS;
use AI::Moxie::Util qw(arguments);
use List::Util      qw(pairmap);
use Mouse;
use experimental 'signatures';

extends 'AI::Moxie::Gluon::HybridBlock';

has weight     => (is => 'rw');
has batch_axis => (is => 'rw', default => 0);

sub python_constructor_arguments ($) { return [qw(weight batch_axis)] }

sub _apply_weighting ($, $F, $loss, $weight = undef, $sample_weight = undef) {
    $loss = $F->broadcast_mul($loss, $sample_weight) if defined $sample_weight;
    return $loss * ($weight // 1);
}

sub _reshape_like ($, $F, $x, $like) { return $F->reshape_like($x, $like) }

# The library's inputs can be left out only from the end, so an earlier one gets its neutral value.
package AI::Moxie::Gluon::Loss::Builtin {
    use parent -norequire, 'AI::Moxie::Gluon::Builtin';

    my %INPUTS = (
        CTCLoss                       => 'pred label pred_lengths= label_lengths= sample_weight=',
        CosineEmbeddingLoss           => 'input1 input2 label sample_weight=',
        SigmoidBinaryCrossEntropyLoss => 'pred label sample_weight= pos_weight=',
        TripletLoss                   => 'pred positive negative sample_weight=',
    );

    sub _neutral ($self, $name, $prediction, $label, @) {
        return $prediction->ones_like if $name eq 'sample_weight';
        return ($label >= 0)->sum(axis => index $self->label_layout // 'NT', 'T')
            if $name eq 'label_lengths';
        return $prediction->ones_like->max(axis => 2)
            ->sum(axis => index $self->layout // 'NTC', 'T');
    }

    sub hybrid_forward ($self, $F, @given) {
        my $signature = $INPUTS{$self->_kind} // 'pred label sample_weight=';
        my $named     = AI::Moxie::Util::arguments($signature, @given);
        my @names     = $signature =~ /\w+/g;
        pop @names while !defined $named->{$names[-1]};
        return $self->SUPER::hybrid_forward($F,
            map { $named->{$_} // $self->_neutral($_, @{$named}{@names}) } @names);
    }
}

AI::Moxie::Gluon::Object::_define(
    __PACKAGE__,
    ['AI::Moxie::Gluon::Loss::Builtin', __PACKAGE__],
    pairmap { ($a, "$b prefix= params=") } (
        (map { $_ => 'weight= batch_axis=' } qw(L1Loss L2Loss)),
        (map { $_ => 'margin= weight= batch_axis=' } qw(HingeLoss SquaredHingeLoss TripletLoss)),
        SoftmaxCrossEntropyLoss       => 'axis= sparse_label= from_logits= weight= batch_axis=',
        SigmoidBinaryCrossEntropyLoss => 'from_sigmoid= weight= batch_axis=',
        CTCLoss                       => 'layout= label_layout= weight=',
        CosineEmbeddingLoss           => 'weight= batch_axis= margin=',
        HuberLoss                     => 'rho= weight= batch_axis=',
        KLDivLoss                     => 'from_logits= axis= weight= batch_axis=',
        LogisticLoss                  => 'weight= batch_axis= label_format=',
        PoissonNLLLoss                => 'weight= from_logits= batch_axis= compute_full= epsilon=',
    )
);
AI::Moxie::Gluon::Object::_export(__PACKAGE__,
    SoftmaxCELoss => __PACKAGE__ . '::SoftmaxCrossEntropyLoss');
AI::Moxie::Gluon::Object::_export(__PACKAGE__,
    SigmoidBCELoss => __PACKAGE__ . '::SigmoidBinaryCrossEntropyLoss');

no Mouse;

1;

__END__

=head1 NAME

AI::Moxie::Gluon::Loss - losses

=head1 SYNOPSIS

    my $loss = gluon->loss->SoftmaxCrossEntropyLoss;
    my $each = $loss->($predictions, $labels, $sample_weights);

=head1 DESCRIPTION

Each is a method of C<< gluon->loss >>, and a L<AI::Moxie::Gluon::HybridBlock> that gives a value for
each example. F<docs/layers.md> has their defaults and inputs. Optional inputs may be C<undef>, or go
by name: C<sample_weight>, C<pos_weight>, C<pred_lengths>, C<label_lengths>.

    L1Loss, L2Loss(weight, batch_axis)
    SoftmaxCrossEntropyLoss, SoftmaxCELoss(axis, sparse_label, from_logits, weight, batch_axis)
    SigmoidBinaryCrossEntropyLoss, SigmoidBCELoss(from_sigmoid, weight, batch_axis)
    HingeLoss, SquaredHingeLoss, TripletLoss(margin, weight, batch_axis)
    HuberLoss(rho, weight, batch_axis)
    KLDivLoss(from_logits, axis, weight, batch_axis)
    LogisticLoss(weight, batch_axis, label_format)
    PoissonNLLLoss(weight, from_logits, batch_axis, compute_full)
    CosineEmbeddingLoss(weight, batch_axis, margin)
    CTCLoss(layout, label_layout, weight)

For a loss of your own, extend this class, which has the attributes C<weight> and C<batch_axis>.

=cut
