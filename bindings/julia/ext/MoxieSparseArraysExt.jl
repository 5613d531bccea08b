# The engine sees the axes in reverse, so compressed columns are its compressed rows.
module MoxieSparseArraysExt

using Moxie: mx, NDArray
using SparseArrays: SparseArrays, SparseMatrixCSC, nonzeros, rowvals

function mx.NDArray(T::Type, matrix::SparseMatrixCSC; ctx=mx.current_context())
    ctx.device_type == mx.GPU && throw(ArgumentError("sparse arrays are not implemented on GPUs"))
    positions(list) = NDArray(Int64, list .- 1; ctx)
    return mx._csr_from_parts(NDArray(T, nonzeros(matrix); ctx), positions(rowvals(matrix)),
        positions(matrix.colptr); shape=size(matrix))
end

function SparseArrays.sparse(x::NDArray{<:Any,2})
    values, rows, starts = map(Array, mx._csr_parts(x))
    return SparseMatrixCSC(size(x)..., starts .+ 1, rows .+ 1, values)
end

SparseArrays.issparse(x::NDArray) = mx.storage_type(x) != :default

end
