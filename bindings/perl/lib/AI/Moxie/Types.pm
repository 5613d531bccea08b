package AI::Moxie::Types;

use v5.26;
use warnings;
use experimental 'signatures';

use Mouse::Util::TypeConstraints;

class_type($_)
    for qw(PDL PDL::Matrix Hash::Ordered),
    map { "AI::Moxie::$_" }
    qw(NDArray Symbol Context DataDesc Callback EvalMetric Optimizer Initializer KVStore);

subtype PositiveInt => as 'Int', where { $_ > 0 };
subtype($_ => as 'Int', where { $_ >= 0 }) for qw(DimSize Index);
subtype Dropout => as 'Num', where { $_ >= 0 && $_ <= 1 };
enum Dtype      => [qw(float32 float64 float16 uint8 int8 int32 int64 bool bfloat16)];
enum GradReq    => [qw(write add null)];
enum Stype      => [qw(default csr row_sparse)];
enum Activation => [qw(relu sigmoid softrelu softsign tanh)];

my %ALIASES = (
    Shape           => 'ArrayRef[DimSize]',
    NameShape       => 'ArrayRef',
    AcceptableInput => 'Num|PDL|PDL::Matrix|AI::Moxie::NDArray|ArrayRef',
    Callback        => 'CodeRef|ArrayRef|AI::Moxie::Callback',
    (map { $_ => "Str|AI::Moxie::$_" } qw(Optimizer Initializer KVStore)),
    (map { $_ => 'Str|CodeRef|AI::Moxie::EvalMetric' } qw(Metric EvalMetric)),
);
subtype($_ => as $ALIASES{$_}) for sort keys %ALIASES;

1;

__END__

=head1 NAME

AI::Moxie::Types - names of types, for Mouse attributes and signatures

=head1 TYPES

    PositiveInt  DimSize  Index  Dropout  Shape  NameShape  Dtype  GradReq  Stype  Activation
    AcceptableInput  Callback  Metric  EvalMetric  Optimizer  Initializer  KVStore

=cut
